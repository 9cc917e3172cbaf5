// SPDX-License-Identifier: GPL-2.0
// usage: node open-page.mjs NPM-DIR CHROMIUM PAGE...
//
// Opens each page of perf report --slowest, and leaves a picture of it in PAGE.png.
// Prints, as JSON, what each shows, what it loaded and what the browser complained about.
import {createRequire} from 'node:module';
import {resolve} from 'node:path';
import {pathToFileURL} from 'node:url';

const [npmDir, executablePath, ...paths] = process.argv.slice(2);
const {chromium} = createRequire(resolve(npmDir, 'package.json'))('playwright-core');

function contents() {
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const groups = (section, name) => all(section, `svg.${name} g`).map(group => ({
    label: group.querySelector('text').textContent,
    boxes: all(group, 'rect').map(box =>
      ({title: box.textContent, class: box.className.baseVal, ...box.getBoundingClientRect().toJSON()})),
  }));

  return {
    tags: [...new Set(all(document, 'body *').map(element => element.localName))],
    notes: document.querySelector('#notes').textContent,
    spans: all(document, 'section').map(section => ({
      title: section.querySelector('h2').textContent,
      verdict: all(section, '.verdict span').map(line => line.textContent),
      figures: section.querySelector('details pre').textContent,
      threads: groups(section, 'threads'),
      arrows: all(section, '.wake').map(arrow => arrow.getBoundingClientRect()),
      flames: groups(section, 'flames'),
    })),
  };
}

const browser = await chromium.launch({
  executablePath,
  timeout: 300000,
  args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
    '--disable-component-update', '--disable-sync'],
});
try {
  const results = [];

  for (const path of paths) {
    const page = await browser.newPage({offline: true, viewport: {width: 1160, height: 400}});
    const complaints = [], requests = [];

    page.setDefaultTimeout(300000);
    page.on('console', message => complaints.push(message.text()));
    page.on('request', request => requests.push(request.url()));
    await page.goto(pathToFileURL(path).href);
    await page.screenshot({path: `${path}.png`, fullPage: true});
    results.push({complaints, requests, ...await page.evaluate(contents)});
  }
  console.log(JSON.stringify(results));
} finally {
  await browser.close();
}
