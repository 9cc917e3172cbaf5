// SPDX-License-Identifier: GPL-2.0
// usage: node open-in-speedscope.mjs NPM-DIR CHROMIUM TRACE [SCREENSHOT]
//
// Opens TRACE in the speedscope that is installed in NPM-DIR. Prints, as JSON,
// the profiles that speedscope made of it and whatever it complained about.
import {readFileSync} from 'node:fs';
import {createRequire} from 'node:module';
import {resolve} from 'node:path';
import {pathToFileURL} from 'node:url';

const [npmDir, executablePath, trace, screenshot] = process.argv.slice(2);
const {chromium} = createRequire(resolve(npmDir, 'package.json'))('playwright-core');
const app = pathToFileURL(resolve(npmDir, 'node_modules/speedscope/dist/release/index.html'));

const browser = await chromium.launch({
  executablePath,
  timeout: 300000,
  // speedscope draws with WebGL, which without a GPU takes the software renderer.
  args: ['--disable-gpu', '--enable-unsafe-swiftshader', '--disable-quic', '--no-first-run',
    '--disable-background-networking', '--disable-component-update', '--disable-sync'],
});
try {
  const page = await browser.newPage({offline: true, viewport: {width: 1200, height: 500}});
  const complaints = [];

  page.setDefaultTimeout(300000);
  page.on('pageerror', error => complaints.push(String(error)));
  page.on('console', message => {
    if (['warning', 'error'].includes(message.type()) && !/WebGL|GL Driver/.test(message.text()))
      complaints.push(message.text());
  });
  // speedscope refuses a file with an alert.
  const refused = new Promise((_, reject) =>
    page.on('dialog', dialog => reject(new Error(`speedscope says: ${dialog.message()}`))));

  await page.goto(app.href);
  await page.setInputFiles('input[type=file]', trace);
  await Promise.race([page.getByText('Left Heavy').waitFor(), refused]);

  const [download] = await Promise.all([page.waitForEvent('download'),
    page.getByText('Export').click()]);
  const exported = JSON.parse(readFileSync(await download.path(), 'utf8'));

  if (screenshot)
    await page.screenshot({path: screenshot});
  console.log(JSON.stringify({complaints, exported}));
} finally {
  await browser.close();
}
