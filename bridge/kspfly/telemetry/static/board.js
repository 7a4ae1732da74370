// A game or a map from above, as tasks/board.py describes it.

const MARKS = "detail_marks";
const HIT = 2;
const SIDES = { red: ["#ff6b6b", "#ffa8a0", "#e03e52", "#ff8f66"], blue: ["#4dabf7", "#a5d8ff", "#5c7cfa", "#3bc9db"] };
const FLASH = "#ffe066";
const TRAIL_STEPS = 30; // of a plane; a drone shows its whole route

/** A shade of its side's colour for the plane of that name, or undefined. */
function sideColour(board, name) {
  const planes = board?.marks.filter((mark) => mark.shape === "plane" && mark.colour in SIDES) ?? [];
  const own = planes.find((mark) => mark.label === name);
  return own && SIDES[own.colour][planes.filter((mark) => mark.colour === own.colour).indexOf(own) % 4];
}

function ring(pen, [x, y], radius, line, fill, width = 1.5) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: line, fillStyle: fill, lineWidth: width });
  pen.fill();
  pen.stroke();
}

function gauge(pen, [x, y], half, share, fill) {
  stroke(pen, [[x - half, y], [x + half, y]], "#33425a", 3);
  stroke(pen, [[x - half, y], [x + half * (2 * share - 1), y]], fill, 3);
}

// Each takes the pen, and the mark as it is now: {at, radius, heading, value, fill, label, trail, from}.
const SHAPES = {
  base(pen, { at: [x, y], radius, value, fill }) {
    const corners = [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]].map(([i, j]) => [x + i * radius, y + j * radius]);
    paint(pen, corners, value ? `${fill}55` : "#0000");
    stroke(pen, value ? corners : [...corners, corners[2], corners[1], corners[3]], fill, 1.5);
    gauge(pen, [x, y - radius - 6], Math.max(radius, 14), value, fill);
  },
  plane(pen, { at, radius, heading, value, fill, label, trail }) {
    if (!value) return trail.length && write(pen, "✕", ...trail.at(-1), { fill, size: 14 });
    stroke(pen, [...trail.slice(-TRAIL_STEPS), at], `${fill}66`, 1.2);
    const [cos, sin] = [Math.cos(heading * DEGREE) * radius, Math.sin(heading * DEGREE) * radius];
    paint(pen, [[1, 0], [-0.8, 0.75], [-0.4, 0], [-0.8, -0.75]].map(([i, j]) => [at[0] + i * cos - j * sin, at[1] - i * sin - j * cos]), fill);
    gauge(pen, [at[0], at[1] - radius - 5], Math.max(radius * 0.8, 9), value, fill);
    write(pen, label, at[0], at[1] + radius + 7, { fill, size: 10 });
  },
  bullet(pen, { at, value, fill }) {
    if (value === HIT) ring(pen, at, 8, FLASH, `${FLASH}66`);
    else if (value) ring(pen, at, 1.5, fill, fill);
  },
  tracer(pen, { at, from, value, fill }) {
    if (value) stroke(pen, [from, at], value === HIT ? FLASH : `${fill}77`, value === HIT ? 1.5 : 1);
    if (value === HIT) ring(pen, at, 6, FLASH, `${FLASH}66`);
  },
  goal(pen, { at, radius, fill, label }) {
    ring(pen, at, radius + 4, fill, "#121a26");
    write(pen, label, at[0], at[1] + 0.5, { fill, size: 10 });
  },
  drone(pen, { at, radius, value, fill, label }) {
    if (value === HIT) ring(pen, at, radius + 8, "#ff4d4d", "#ff4d4d66", 2);
    ring(pen, at, radius, "#0a0f17", fill, 1);
    write(pen, label, at[0], at[1] + 0.5, { fill: "#0a0f17", size: 10, weight: 700 });
  },
};

function drawBoard(canvas, flight, time, colourOf) {
  const { pen, width, height } = surface(canvas);
  const { board } = flight.metadata;
  const [left, bottom, right, top] = board.bounds;
  const scale = Math.min((width - 28) / (right - left), (height - 28) / (top - bottom));
  const pixel = (x, y) => [width / 2 + (x - (left + right) / 2) * scale, height / 2 - (y - (bottom + top) / 2) * scale];
  for (const line of board.lines) stroke(pen, [pixel(line[0], line[1]), pixel(line[2], line[3])], "#33425a", 1.5);
  for (const [x, y, name] of board.places) {
    const at = pixel(x, y);
    ring(pen, at, 2, "#5b6f8c", "#5b6f8c");
    write(pen, name, at[0] + 12, at[1] - 11, { fill: "#66768a", size: 9 });
  }
  const step = flight.stepAt(time);
  const next = Math.min(step + 1, flight.length - 1);
  const share = clamp((time - flight.times[step]) / (flight.times[next] - flight.times[step]) || 0, 0, 1);
  const marks = board.marks.map((mark, index) => {
    const [x, y, heading, value] = series(4, (column) => flight.series(MARKS, 4 * index + column));
    const moved = value[next] && mark.shape !== "tracer" ? share : 0;
    const shown = mark.shape === "plane" || mark.shape === "drone" ? series(step + 1, (i) => i).filter((i) => value[i]) : [];
    return {
      ...mark,
      at: pixel(x[step] + moved * (x[next] - x[step]), y[step] + moved * (y[next] - y[step])),
      radius: Math.max((mark.size * scale) / 2, 7),
      heading: heading[step] + moved * wrap(heading[next] - heading[step]),
      value: value[step],
      fill: sideColour(board, mark.label) ?? SIDES[mark.colour]?.[0] ?? colourOf(mark.colour),
      trail: shown.map((i) => pixel(x[i], y[i])),
    };
  });
  for (const { shape, trail, at, fill } of marks) if (shape === "drone") stroke(pen, [...trail, at], `${fill}70`, 3);
  for (const mark of marks) SHAPES[mark.shape](pen, { ...mark, from: marks[mark.owner]?.at });
}
