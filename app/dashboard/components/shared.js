const LABEL_PX = 12;
// Labels as large as on the player would hide a small panel's picture.
const SMALL_LABEL_PX = 10;

function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function badge(level, levels) {
  return element("span", `badge ${level}`, levels[level]);
}

async function fetchJson(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(`${response.status}`);
  return response.json();
}

function plotly() {
  return (window.plotlyLoaded ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: "/plotly.min.js" });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => reject((window.plotlyLoaded = undefined));
    document.head.append(script);
  }));
}

// Outlines and names over a picture. The SVG letterboxes just as the picture does, so they stay in register.
function drawObjects(svg, frame, labelPx = LABEL_PX) {
  svg.replaceChildren();
  if (!frame?.size || !svg.clientWidth) return;
  const [width, height] = frame.size;
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const fontSize = labelPx * Math.max(width / svg.clientWidth, height / svg.clientHeight);
  // Hazards last, so that nothing covers them.
  for (const seen of frame.objects.toSorted((a, b) => !!a.level - !!b.level)) {
    const [x0, y0, x1, y1] = seen.box;
    const group = shape("g", { class: `object ${seen.level ?? ""}`, "data-class": seen.class });
    group.append(shape("path", { d: seen.outline }));
    if (seen.level) group.append(shape("rect", { x: x0, y: y0, width: x1 - x0, height: y1 - y0 }));
    const toLeft = x0 > 0.7 * width;
    const label = shape("text", {
      x: toLeft ? x1 : x0,
      y: y0 > 1.3 * fontSize ? y0 - 0.35 * fontSize : y0 + fontSize,
      "font-size": fontSize,
      "stroke-width": 0.28 * fontSize,
      "text-anchor": toLeft ? "end" : "start",
    });
    label.textContent = seen.class.replaceAll("_", " ");
    group.append(label);
    svg.append(group);
  }
}

// Shows a picture at the window's size, until a click or Escape.
function enlarge(dialog, node) {
  dialog.replaceChildren(node.cloneNode(true));
  dialog.onclick = () => dialog.close();
  dialog.showModal();
}

// Streamlit calls a component again at every change of its data. The view lives on, and is told.
function viewOf(View) {
  return (component) => {
    const root = component.parentElement.querySelector(".view");
    root.view ??= new View(root, component);
    root.view.update(component);
  };
}
