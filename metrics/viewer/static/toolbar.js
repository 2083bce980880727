// The controls above the views. None of them waits for Python.

import { element, named, refill, short } from "./dom.js";
import { HELP } from "./pointer.js";

function toggle(text, pressed, onclick, title = "") {
  return named(text, element("button", { ariaPressed: String(pressed), onclick, title }, text));
}

function menu(text, title, ...content) {
  const details = element("details", { name: "menu" }, named(title, element("summary", { title }, text)), element("div", { className: "menu" }, ...content));
  details.onpointerleave = () => (details.open = false);
  details.addEventListener("focusout", ({ relatedTarget }) => relatedTarget && !details.contains(relatedTarget) && (details.open = false));
  details.onkeydown = ({ key }) => {
    if (key !== "Escape") return;
    details.open = false;
    details.firstChild.focus();
  };
  return details;
}

function windowControls(viewer) {
  const presets = Object.entries(viewer.scene.windows).map(([name, [low, high]]) =>
    element("button", { onclick: () => viewer.setWindow((low + high) / 2, high - low) }, name),
  );
  const inputs = ["Level", "Width"].map((ariaLabel) => element("input", { type: "number", step: "any", ariaLabel }));
  for (const input of inputs) input.onchange = () => viewer.setWindow(...inputs.map((one) => Number(one.value)));
  viewer.showWindow = () => {
    const [low, high] = viewer.window;
    [(low + high) / 2, high - low].forEach((value, at) => (inputs[at].value = short(value).replace("−", "-")));
  };
  viewer.showWindow();
  return [element("hr"), ...presets, ...inputs.map((input) => element("label", {}, input.ariaLabel, input))];
}

const group = (ariaLabel, buttons) => element("div", { className: "group", role: "group", ariaLabel }, ...buttons);

function paneChoice(viewer) {
  const { choices, views } = viewer;
  const others = ["3D", "Sheet"].filter((name) => views.some((view) => view.name === name));
  const titles = { "3D": "The surface, coloured by its error", Sheet: "Every slice that holds an error" };
  return others.length > 0 && group("Large view", [
    toggle("Slices", !others.includes(choices.pane), () => viewer.choose("pane", choices.plane)),
    ...others.map((name) => toggle(name, choices.pane === name, () => viewer.choose("pane", name), titles[name])),
  ]);
}

function frameChoice(viewer) {
  const { all, shown } = viewer.scene.frames ?? {};
  if (!(all?.length > 1)) return null;
  const slider = named("Frame", element("input", { type: "range", min: 0, max: all.length - 1, ariaLabel: "Frame" }));
  slider.value = all.indexOf(shown);
  slider.onchange = () => viewer.showFrame(all[slider.valueAsNumber]);
  return element("label", { className: "frames", title: "The comma and the full stop step through them" }, `Frame ${shown}`, slider);
}

// Each leads to the overlay that was last seen under it.
function questionChoice(viewer) {
  const { overlays } = viewer.scene;
  const groups = new Map(overlays.filter((one) => one.group).map((one) => one.group));
  const open = (word) => () => {
    const own = overlays.filter((one) => one.group[0] === word);
    viewer.choose("overlay", (own.find(({ name }) => name === viewer.memory.latest?.[word]) ?? own[0]).name);
  };
  const buttons = [...groups].map(([word, question]) => toggle(word, word === viewer.overlay.group[0], open(word), question));
  return groups.size > 1 && Object.assign(group("Question", buttons), { className: "group questions" });
}

function controls(viewer, isTight) {
  const { scene, choices } = viewer;
  const layers = scene.panes.flatMap((pane) => pane.layers).filter((layer) => layer.overlays?.includes(viewer.overlay.name) ?? true);
  const choose = (name, value) => () => viewer.choose(name, value);
  const overlays = scene.overlays.filter((one) => one.group?.[0] === viewer.overlay.group?.[0]).map(({ name }) => toggle(name, name === viewer.overlay.name, choose("overlay", name)));
  const rare = [
    layers.some((layer) => layer.contour) && toggle("Contours", choices.contours, choose("contours", !choices.contours)),
    scene.hasFigure && named("Make the figure here", element("button", { onclick: () => viewer.placeFigure() }, "Make the figure here")),
    ...(Object.keys(scene.windows ?? {}).length ? windowControls(viewer) : []),
  ].filter(Boolean);
  const help = HELP.map(([action, effect]) => element("p", {}, element("b", {}, action), effect));
  return [
    questionChoice(viewer),
    overlays.length > 1 && (isTight ? Object.assign(menu(`${viewer.overlay.name} ▾`, "Overlay", ...overlays), { className: "first" }) : group("Overlay", overlays)),
    layers.some((layer) => layer.scope === "all" && (layer.kind === "outline" || layer.kind === "glow")) &&
      toggle("All", viewer.scope === "all", choose("scope", viewer.scope === "all" ? "one" : "all"), "Show all structures, or only the chosen one"),
    element("span", { className: "gap" }),
    frameChoice(viewer),
    ...(scene.tools === false ? [] : [
      paneChoice(viewer),
      rare.length > 0 && menu("View", "Contours, window and level", ...rare),
      named("Fit", element("button", { onclick: () => viewer.fit(), title: "Zoom to the structure, or from it to the whole image" }, "Fit")),
      named("Save", element("button", { onclick: () => viewer.save(), title: "Save these views as a PNG figure" }, "Save")),
      menu("?", "Mouse and keys", ...help),
    ]),
  ].filter(Boolean);
}

// Where one line cannot hold it, the overlays fold into a menu.
export function fillToolbar(viewer) {
  const { toolbar } = viewer;
  const state = JSON.stringify([viewer.choices, viewer.scope, viewer.scene.overlays.map(({ name }) => name), viewer.identity, viewer.scene.frames, viewer.views.length, viewer.width]);
  if (state === toolbar.state) return;
  toolbar.state = state;
  refill(toolbar, controls(viewer, false));
  toolbar.hidden = toolbar.children.length < 2;
  if (toolbar.lastChild.getBoundingClientRect().right > toolbar.getBoundingClientRect().right) refill(toolbar, controls(viewer, true));
}
