// SPDX-License-Identifier: GPL-2.0
// Traces 20 requests into the file in argv[2], with the SDK's own OTLP JSON, and prints the
// slow one's trace ID. innocent() runs just before that request, in none.
const fs = require('fs');
const { trace, ROOT_CONTEXT } = require('@opentelemetry/api');
const { JsonTraceSerializer } = require('@opentelemetry/otlp-transformer');
const { detectResources, processDetector } = require('@opentelemetry/resources');
const { BasicTracerProvider, BatchSpanProcessor } = require('@opentelemetry/sdk-trace-base');

const exporter = {
  export(spans, done) {
    fs.appendFileSync(process.argv[2],
                      Buffer.from(JsonTraceSerializer.serializeRequest(spans)) + '\n');
    done({ code: 0 });
  },
  async shutdown() {},
};
const provider = new BasicTracerProvider({
  resource: detectResources({ detectors: [processDetector] }),
  spanProcessors: [new BatchSpanProcessor(exporter)],
});
const tracer = provider.getTracer('shop');

function usual(n) { let x = 1; while (n--) x = (x * 31 + 1) | 0; return x; }
function guilty(n) { let x = 2; while (n--) x = (x * 33 + 1) | 0; return x; }
function innocent(n) { let x = 3; while (n--) x = (x * 35 + 1) | 0; return x; }

for (let i = 0; i < 20; i++) {
  const attributes = { 'thread.id': process.pid };
  const request = tracer.startSpan('GET /cart', { attributes });
  const step = tracer.startSpan('price', { attributes }, trace.setSpan(ROOT_CONTEXT, request));

  if (i === 12) {
    guilty(2e8);
    console.log(request.spanContext().traceId);
  }
  step.end();
  usual(1e6);
  request.end();
  innocent(i === 11 ? 3e8 : 3e6);
}
provider.shutdown();
