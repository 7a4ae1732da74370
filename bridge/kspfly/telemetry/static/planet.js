// Kerbin in perspective, on a plain canvas. Positions are metres in the planet's frame, so
// nothing special happens at the date line or the poles.

let RADIUS; // m, of the planet of the flight that is shown

const plus = (a, b, factor = 1) => [a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]];
const minus = (a, b) => plus(a, b, -1);
const times = (a, factor) => [a[0] * factor, a[1] * factor, a[2] * factor];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const length = (a) => Math.sqrt(dot(a, a));
const unit = (a) => times(a, 1 / length(a));
/** `from`, turned by `degrees` towards `towards`, which is at right angles to it. */
const turned = (from, towards, degrees) => plus(times(from, Math.cos(degrees * DEGREE)), towards, Math.sin(degrees * DEGREE));

function planetPosition(latitude, longitude, altitude = 0) {
  return times(turned(turned([1, 0, 0], [0, 1, 0], longitude), [0, 0, 1], latitude), RADIUS + altitude);
}

const onGround = (point) => times(unit(point), RADIUS + 1);

function localFrame(position) {
  const up = unit(position);
  const east = turned([0, 1, 0], [-1, 0, 0], Math.atan2(up[1], up[0]) / DEGREE);
  return { up, east, north: cross(up, east) };
}

function coordinates(position) {
  return [Math.asin(unit(position)[2]) / DEGREE, Math.atan2(position[1], position[0]) / DEGREE];
}

const focalLength = (width, height) => 1.15 * Math.min(width, height * 1.1); // pixels

class Camera {
  /** Looks at `target` from `distance`, along the level direction `ahead` tilted down by `tilt`. */
  constructor({ pen, width, height }, target, up, ahead, tilt, distance) {
    Object.assign(this, { pen, width, height, target, distance });
    this.eye = plus(target, turned(ahead, up, -tilt), -distance);
    if (length(this.eye) < RADIUS + 2) this.eye = times(unit(this.eye), RADIUS + 2);
    this.forward = unit(minus(target, this.eye));
    this.right = unit(cross(ahead, up));
    this.up = cross(this.right, this.forward);
    this.focal = focalLength(width, height);
    this.near = Math.min(distance, length(this.eye) - RADIUS) * 0.02;
  }

  depth(point) {
    return dot(minus(point, this.eye), this.forward);
  }

  project(point) {
    const ray = minus(point, this.eye);
    const scale = this.focal / dot(ray, this.forward);
    return [this.width / 2 + scale * dot(ray, this.right), this.height / 2 - scale * dot(ray, this.up)];
  }

  /** Whether the planet is in the way. */
  hides(point) {
    const ray = minus(point, this.eye);
    const closest = -dot(this.eye, ray) / dot(ray, ray);
    return closest > 0 && closest < 1 && length(plus(this.eye, ray, closest)) < RADIUS;
  }

  /** The part of a segment that is in front of the camera, on the screen: two points or none. */
  clipped(a, b) {
    const [depthA, depthB] = [this.depth(a) - this.near, this.depth(b) - this.near];
    if (!(depthA > 0 || depthB > 0)) return [];
    const crossing = plus(a, minus(b, a), depthA / (depthA - depthB));
    return [this.project(depthA > 0 ? a : crossing), this.project(depthB > 0 ? b : crossing)];
  }

  line(points, style, width = 1) {
    const { pen } = this;
    const hidden = points.map((point) => this.hides(point));
    pen.beginPath();
    let joined = false;
    for (let i = 1; i < points.length; i++) {
      const [from, to] = hidden[i - 1] || hidden[i] ? [] : this.clipped(points[i - 1], points[i]);
      if (from && !joined) pen.moveTo(...from);
      if (to) pen.lineTo(...to);
      joined = Boolean(to) && this.depth(points[i]) > this.near;
    }
    Object.assign(pen, { strokeStyle: style, lineWidth: width });
    pen.stroke();
  }

  outline(points) {
    return points.flatMap((point, i) => this.clipped(point, points[(i + 1) % points.length]));
  }
}

/** The circle on the ground that is `share` of the way from below the eye to the horizon. */
function groundRing(camera, share) {
  const { up, north, east } = localFrame(camera.eye);
  const angle = (share * Math.acos(RADIUS / length(camera.eye))) / DEGREE;
  return series(96, (i) => times(turned(up, turned(north, east, (i * 360) / 96), angle), RADIUS));
}

function drawPlanet(camera) {
  const { pen, width, height } = camera;
  const altitude = length(camera.eye) - RADIUS;
  const horizon = camera.outline(groundRing(camera, 1));
  const skyline = clamp(Math.min(...horizon.map(([, y]) => y)), -height, 2 * height);
  const air = clamp(1.1 - altitude / 60000, 0, 1);
  const sky = pen.createLinearGradient(0, skyline - height * 0.55, 0, skyline + height * 0.05);
  sky.addColorStop(0, `rgb(22 58 110 / ${air})`);
  sky.addColorStop(0.7, `rgb(62 118 176 / ${air})`);
  sky.addColorStop(1, `rgb(160 196 222 / ${air})`);
  for (const fill of ["#070b14", sky]) {
    pen.fillStyle = fill;
    pen.fillRect(0, 0, width, height);
  }
  const ground = pen.createLinearGradient(0, skyline, 0, skyline + height * 0.7);
  ground.addColorStop(0, "#557c8a");
  ground.addColorStop(0.18, "#2a4f56");
  ground.addColorStop(1, "#152e32");
  paint(pen, horizon, ground);
  const lines = pen.createLinearGradient(0, skyline, 0, skyline + height * 0.45);
  lines.addColorStop(0.08, "rgb(190 230 225 / 0.02)");
  lines.addColorStop(1, "rgb(190 230 225 / 0.24)");
  drawGraticule(camera, lines);
}

/** Parallels and meridians round the target, as fine as the view allows. */
function drawGraticule(camera, style) {
  const reach = Math.max(camera.distance, length(camera.eye) - RADIUS);
  const [latitude, longitude] = coordinates(length(camera.target) > RADIUS / 2 ? camera.target : camera.eye);
  const spacing = (metres) => Math.min(roundStep(metres / RADIUS / DEGREE), 10);
  const [north, east] = [spacing(reach / 4), spacing(reach / 4 / Math.max(Math.cos(latitude * DEGREE), 1e-3))];
  const around = (centre, step, lines) => series(2 * lines + 1, (i) => (Math.round(centre / step) + i - lines) * step);
  const parallels = around(latitude, north, 20).filter((angle) => Math.abs(angle) <= 90);
  const meridians = around(longitude, east, Math.min(20, Math.round(180 / east)));
  const grid = parallels.map((parallel) => meridians.map((meridian) => planetPosition(parallel, meridian, 1)));
  for (const line of [...grid, ...meridians.map((_, i) => grid.map((row) => row[i]))]) camera.line(line, style);
}
