// The panel that shows where a face is in its photo.
import { getUrl } from "./choices.js";

const SVG = "http://www.w3.org/2000/svg";
const byId = (id) => document.getElementById(id);
const missingUrls = new Set(); // `forget` deletes annotated copies
const textMeter = document.createElement("canvas").getContext("2d");

function setAttributes(target, values) {
  for (const [name, value] of Object.entries(values)) {
    if (target.getAttribute(name) !== `${value}`) target.setAttribute(name, value);
  }
  return target;
}

/** Cover the label that `attend` drew into the photo. The geometry is that of annotation.py. */
function createLabel(face, oldText, text) {
  const [left, top, side] = face.frame;
  const size = Math.max(Math.round(side / 6), 10);
  const [x, y] = [left + side / 2, Math.min(top + side + 2, face.size[1] - size - 4)];
  textMeter.font = `${size}px sans-serif`;
  const width = 1.25 * Math.max(...[oldText, text].map((each) => textMeter.measureText(each).width)) + 8;
  const box = { x: x - width / 2, y: y - 3, width, height: 1.25 * size + 6 };
  const caption = setAttributes(document.createElementNS(SVG, "text"), { x, y: y + size, "font-size": size });
  caption.textContent = text;
  return [setAttributes(document.createElementNS(SVG, "rect"), box), caption];
}

function createCorrectedLabels(faces, photo, rows) {
  const getLabel = (row, status) => (row ? row.name + (status === "review" ? "?" : "") : "unknown");
  return faces.flatMap((face, index) => {
    const before = rows.find((row) => row.automatic?.face === index);
    const now = rows.find((row) => row.face === index);
    const [oldText, text] = [getLabel(before, before?.automatic.status), getLabel(now, now?.status)];
    const isCorrected = oldText !== text || !before; // an unknown face may carry a weaker claim
    return face.annotated === photo && isCorrected ? createLabel(face, `${oldText}?`, text) : [];
  });
}

export function showPhoto(faces, index, rows) {
  const face = faces[index];
  byId("location").hidden = !face;
  if (!face) return;
  const [width, height] = face.size;
  const [left, top, side] = face.frame;
  const [cx, cy] = [left + side / 2, top + side / 2];
  const views = {
    "close-up": [[cx - 4 * side, cy - 2.5 * side, 8 * side, 5 * side], 1.1 * side],
    overview: [[0, 0, width, height], Math.max(side, width / 30)],
  };
  // The first face of a photo names it, so that the photo is fetched once.
  const href = getUrl(`/photo/${faces.findIndex((each) => each.annotated === face.annotated)}`);
  for (const [id, [box, r]] of Object.entries(views)) {
    const [image, circle, labels] = byId(id).children;
    setAttributes(byId(id), { viewBox: box.join(" ") });
    setAttributes(image, { href, width, height });
    setAttributes(circle, { cx, cy, r });
    labels.replaceChildren(...createCorrectedLabels(faces, face.annotated, rows));
  }
  const isMissing = missingUrls.has(href);
  for (const id of Object.keys(views)) byId(id).toggleAttribute("hidden", isMissing);
  byId("photo-name").textContent = isMissing ? `The annotated copy of ${face.photo} has been deleted.` : face.photo;
  byId("overview").firstChild.onerror = () => {
    missingUrls.add(href);
    showPhoto(faces, index, rows);
  };
}
