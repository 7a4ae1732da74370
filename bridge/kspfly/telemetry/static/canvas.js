// Drawing on a canvas.

/** A cleared context that draws in CSS pixels, sharply on any screen. */
function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineJoin = "round";
  pen.textBaseline = "middle";
  return { pen, width, height };
}

const fontOf = ({ size = 11, weight = 400 }) => `${weight} ${size}px system-ui, sans-serif`;

function write(pen, text, x, y, { fill = "#fff", align = "center", ...look } = {}) {
  Object.assign(pen, { font: fontOf(look), fillStyle: fill, textAlign: align });
  pen.fillText(text, x, y);
}

/** A function that writes a label at the first of `heights` where it covers no earlier one, or else not at all. */
function labeller({ pen, width }) {
  const taken = [];
  return (text, middle, heights, look) => {
    if (middle < 0 || middle > width) return;
    pen.font = fontOf(look);
    const half = pen.measureText(text).width / 2 + 2;
    const x = clamp(middle, half, width - half);
    const y = heights.find((at) => taken.every((other) => Math.abs(other.y - at) > look.size || Math.abs(other.x - x) > other.half + half));
    if (y === undefined) return;
    taken.push({ x, y, half });
    write(pen, text, x, y, look);
  };
}

function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

function stroke(pen, points, style, width = 1) {
  trace(pen, points);
  Object.assign(pen, { strokeStyle: style, lineWidth: width });
  pen.stroke();
}

function paint(pen, points, style) {
  trace(pen, points);
  pen.fillStyle = style;
  pen.fill();
}

function ring(pen, [x, y], radius, line, fill, width = 1.5) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: line, fillStyle: fill, lineWidth: width });
  pen.fill();
  pen.stroke();
}
