// Which charts a flight gets, and their lines.

// The board and the events show these.
const UNCHARTED = [MARKS, LINES, PLACES, "detail_shot", "detail_guard"];

// `least` is the smallest range drawn, so that a steady flight looks steady.
const QUANTITIES = {
  altitude: { title: "Altitude", unit: " m", digits: 0, least: 20 },
  mach: { title: "Mach", digits: 3, least: 0.02 },
  airspeed: { title: "Airspeed", unit: " m/s", digits: 1, least: 5 },
  heading: { title: "Heading", unit: "°", digits: 1, least: 4, column: "course", period: 360 },
  roll: { title: "Roll", unit: "°", digits: 1, least: 4 },
  vertical_speed: { title: "Vertical speed", unit: " m/s", digits: 1, least: 2 },
  angle_of_attack: { title: "Angle of attack", unit: "°", digits: 1, least: 2 },
  separation: { title: "Nearest aircraft", unit: " m", digits: 1, least: 10 },
};

/** `traces` are {flight, who, colour}, with the one in focus first. Those of pilots have a label. */
function chartsOf(traces) {
  const { flight, who } = traces[0];
  const { targets, reward_weights: weights, legend, board } = flight.metadata;
  const byPilot = traces.some((one) => one.label);
  const quantity = (name, own = {}) => {
    const { column = name, ...look } = { title: spaced(name), digits: 2, least: 0.01, ...QUANTITIES[name], ...own };
    const goal = flight.columns.has(`goal_${column}`) && { flight, who: 0, column: `goal_${column}` };
    return { ...look, byPilot, goal, target: goal ? undefined : targets[name], lines: traces.map((one) => ({ ...one, column })) };
  };
  const parts = (prefix, names) => names.map((name, i) => ({ flight, who, column: name === "throttle" ? name : prefix + name, colour: colour(i), label: spaced(name) }));
  const named = (prefix) => [...flight.columns.keys()]
    .filter((column) => column.startsWith(prefix) && !UNCHARTED.includes(column))
    .map((column) => column.slice(prefix.length));
  const details = named("detail_").filter((name) => !Object.hasOwn(legend.words, name)).map((name) => {
    const unit = Object.hasOwn(legend.units, name) ? suffix(legend.units[name]) : "";
    return quantity(`detail_${name}`, { title: spaced(name), unit, counts: !unit });
  });
  const reward = quantity("reward");
  if (traces.length === 1) reward.lines = [{ ...reward.lines[0], colour: "#ffffff" }, ...parts("reward_", Object.keys(weights))];
  if (!flight.aircraft) return [reward, ...details, ...named("obs_").map((name) => quantity(`obs_${name}`, { title: spaced(name) }))];
  const speed = "mach" in targets ? "mach" : "airspeed";
  const last = flight.aircraft > 1 ? "separation" : "angle_of_attack";
  const names = new Set(["altitude", speed, "heading", "roll", ...(details.length && !board ? [] : ["vertical_speed"]), last, ...Object.keys(targets)]);
  if (board) names.delete("heading"); // they turn all the time
  const controls = { title: "Controls", least: 0.2, lines: parts("stick_", ["throttle", "pitch", "roll", "yaw"]) };
  return [...[...names].map((name) => quantity(name)), ...details, controls, reward];
}
