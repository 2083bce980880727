// What the mouse and the keys do in a view.

import { clamp } from "./dom.js";
import { drawGuide, structureAt } from "./guide.js";

export const HELP = [
  ["Wheel, ↑ ↓, slider", "change the slice"],
  ["Click or drag, Shift + arrows", "move the crosshair"],
  ["Click on a structure, or Space", "choose it"],
  ["F, Shift + F", "next and previous failure"],
  [", and .", "previous and next frame"],
  ["Ctrl + wheel, + −", "zoom"],
  ["Shift + drag, middle drag", "pan"],
  ["Right drag", "window and level"],
  ["Double click, Enter", "enlarge a view"],
  ["In 3D: drag, arrows", "turn"],
  ["In 3D: click", "move the slices there"],
];
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const CLICK = 4; // The pixels that a pointer may stray in a click.
const STEPS = { ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1, PageUp: 10, PageDown: -10 };
const ZOOMS = { "+": 1.25, "=": 1.25, "-": 0.8 };
const WHEEL_NOTCH = 40; // A touchpad sends many small steps for one slice.

export function listen(view) {
  const { viewer, canvas, plane } = view;
  const is3d = viewer.scene.grid.planes.length > 1;
  function goTo(slice, pointer = viewer.cursor) {
    const onSlice = (voxel) => Object.assign([...voxel], { [plane.across]: slice });
    viewer.moveTo(onSlice(viewer.cursor), view.pane, onSlice(pointer));
  }
  let turned = 0;
  let dragging = null;

  function zoom(factor, around) {
    const ratio = viewer.zoom / (viewer.zoom = clamp(viewer.zoom * factor, 0.05, 200));
    for (const axis of [plane.right, plane.down]) viewer.centre[axis] = around[axis] + (viewer.centre[axis] - around[axis]) * ratio;
    viewer.draw();
  }

  function nudge([right, down]) {
    const voxel = [...viewer.cursor];
    voxel[plane.right] += plane.flip_right ? -right : right;
    voxel[plane.down] += plane.flip_down ? -down : down;
    viewer.reveal(voxel, view.pane);
  }

  function press(place) {
    const part = structureAt(view, place);
    if (part) viewer.pick(part.key);
  }

  const drags = {
    crosshair: (event) => viewer.moveTo(view.placeOf(event).map(Math.floor)),
    pan(event, last) {
      const [now, before] = [event, last].map((one) => view.placeOf(one));
      for (const axis of [plane.right, plane.down]) viewer.centre[axis] += before[axis] - now[axis];
      viewer.draw();
    },
    window(event, last) {
      const [low, high] = viewer.window;
      const level = (low + high) / 2 + ((high - low) * (event.clientY - last.clientY)) / 300;
      viewer.setWindow(level, (high - low) * Math.exp((event.clientX - last.clientX) / 200));
    },
    paint(event) {
      (view.stroke ??= []).push(view.placeOf(event).map((place, axis) => place - (axis === plane.across ? 0 : 0.5)));
      viewer.draw();
    },
  };

  canvas.addEventListener("wheel", (event) => {
    const zooming = event.ctrlKey || event.metaKey;
    if (!zooming && !is3d) return;
    event.preventDefault();
    if (zooming) return zoom(Math.exp(-clamp(event.deltaY, -50, 50) / 250), view.placeOf(event));
    turned += event.deltaMode ? event.deltaY * WHEEL_NOTCH : event.deltaY;
    if (Math.abs(turned) < WHEEL_NOTCH) return;
    goTo(view.slice - Math.sign(turned), view.placeOf(event).map(Math.floor));
    turned = 0;
  }, { passive: false });

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    const plain = viewer.scene.brush ? drags.paint : drags.crosshair;
    const drag = event.button === 2 ? drags.window : event.button === 1 || event.shiftKey ? drags.pan : plain;
    dragging = { drag, last: event, first: event };
    if (drag === plain) drag(event);
  };
  canvas.onpointermove = (event) => {
    dragging?.drag(event, dragging.last);
    if (dragging) dragging.last = event;
    view.pointer = view.placeOf(event);
    viewer.read(view.pane, view.pointer.map(Math.floor));
    drawGuide(view);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (view.stroke) viewer.send({ stroke: view.stroke });
    const isClick = dragging?.drag === drags.crosshair && Math.hypot(event.clientX - dragging.first.clientX, event.clientY - dragging.first.clientY) < CLICK;
    if (isClick && !view.guide.querySelector(".partner")) press(view.placeOf(event));
    dragging = view.stroke = null;
  };
  canvas.onpointerleave = () => {
    view.pointer = null;
    viewer.read();
    drawGuide(view);
  };
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.ondblclick = () => viewer.enlarge(view);
  view.slider.oninput = () => goTo(Number(view.slider.value));
  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in MOVES && (event.shiftKey || !is3d)) nudge(MOVES[event.key]);
    else if (event.key in STEPS) goTo(view.slice + STEPS[event.key]);
    else if (event.key === "Enter") viewer.enlarge(view);
    else if (event.key === " " && viewer.scene.brush) viewer.send({ stroke: [viewer.cursor] });
    else if (event.key === " ") press(viewer.cursor);
    else if (event.key in ZOOMS) zoom(ZOOMS[event.key], viewer.cursor.map((place) => place + 0.5));
    else return;
    event.preventDefault();
  };
}
