// Flies one episode from Node.js, knowing nothing but bridge.proto.
//
//   kspfly serve
//   npm install && node fly.js 127.0.0.1:50051

import { promisify } from "node:util";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const proto = fileURLToPath(new URL("../../proto/kspfly/v1/bridge.proto", import.meta.url));
const { Bridge } = grpc.loadPackageDefinition(loadSync(proto, { enums: String, oneofs: true })).kspfly.v1;
const bridge = new Bridge(process.argv[2], grpc.credentials.createInsecure(), {
  "grpc.enable_http_proxy": 0,
  "grpc.max_receive_message_length": 256 * 2 ** 20, // large batches pass the default 4 MiB
});
const call = (method, request) => promisify(bridge[method]).call(bridge, request);

const VIEWS = { FLOAT32: Float32Array, FLOAT64: Float64Array, BOOL: Uint8Array };
const unpack = ({ type, data }) => new VIEWS[type](Uint8Array.from(data).buffer);

const session = await call("openSession", { task: "flight", settingsJson: '{"episode_seconds": 90}' });
const stream = bridge.control();
const answers = stream[Symbol.asyncIterator]();

async function ask(request) {
  stream.write(request);
  const { value } = await answers.next();
  if (value.error) throw new Error(value.error.message);
  return value.step;
}

function telemetryOf(step) {
  const values = unpack(step.details.telemetry);
  return Object.fromEntries(session.telemetryFields.map((name, i) => [name, values[i]]));
}

await ask({ attach: { sessionId: session.id } });
let step = await ask({ reset: { optionsJson: '{"altitude": 3000, "airspeed": 200}' } });
const trim = telemetryOf(step);

// Climb to 3,200 m, with the wings level.
while (unpack(step.alive)[0]) {
  const now = telemetryOf(step);
  const climb = Math.min(0.1 * (3200 - now.altitude), 10);
  const pitch = trim.stick_pitch + 0.002 * (climb - now.vertical_speed) - 0.003 * now.pitch_rate;
  const controls = Float32Array.of(trim.throttle, pitch, -0.001 * now.roll, 0);
  step = await ask({ step: { actions: { type: "FLOAT32", shape: [1, 1, 4], data: Buffer.from(controls.buffer) } } });
}
const { time, altitude } = telemetryOf(step);
console.log(`after ${time.toFixed(0)} s: ${altitude.toFixed(0)} m`);
stream.end();
await answers.next();
await call("closeSession", { sessionId: session.id });
bridge.close();
