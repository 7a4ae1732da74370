// The mouse and fingers on a canvas. The wheel and an upward swipe always scroll the page.

const SWIPE = 8; // pixels that a finger moves sideways before that counts as a drag

/** Calls `move` with {x, right, down} for a press, a tap and each part of a drag, and `pinch` with a factor. */
function onDrag(canvas, move, pinch = () => {}) {
  const pointers = new Map();
  const report = (event, right = 0, down = 0) => move({ x: event.clientX - canvas.getBoundingClientRect().left, right, down });
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY, dragging: event.pointerType === "mouse" });
    if (event.pointerType === "mouse") report(event);
  };
  canvas.onpointermove = (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const [right, down] = [event.clientX - last.x, event.clientY - last.y];
    const other = [...pointers.values()].find((pointer) => pointer !== last);
    if (other) pinch(Math.hypot(event.clientX - other.x, event.clientY - other.y) / (Math.hypot(last.x - other.x, last.y - other.y) || 1));
    else if (last.dragging || Math.abs(right) > Math.max(SWIPE, Math.abs(down))) report(event, right, down);
    else return;
    Object.assign(last, { x: event.clientX, y: event.clientY, dragging: true });
  };
  canvas.onpointerup = (event) => {
    if (pointers.get(event.pointerId)?.dragging === false && pointers.size === 1) report(event);
    pointers.delete(event.pointerId);
  };
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId); // the browser scrolls instead
}

/** Gives a view with `drag`, `magnify` and `home` its gestures and its buttons. */
function makeZoomable(canvas, view, redraw) {
  const drawn = (change) => (...values) => {
    change(...values);
    redraw();
  };
  const [magnify, home] = [drawn((factor) => view.magnify(factor)), drawn(() => view.home())];
  onDrag(canvas, drawn(({ right, down }) => view.drag(right, down)), magnify);
  canvas.ondblclick = home;
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // a pinch on a touchpad comes with Ctrl too
    event.preventDefault();
    magnify(Math.exp(-clamp(event.deltaY, -20, 20) / 100));
  };
  const buttons = [["+", "Zoom in", () => magnify(1.5)], ["−", "Zoom out", () => magnify(1 / 1.5)], ["↺", "Reset the view", home]];
  canvas.after(element("div", { className: "zoom" }, ...buttons.map(([sign, title, onclick]) => element("button", { title, ariaLabel: title, onclick }, sign))));
}
