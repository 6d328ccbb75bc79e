// The review page's lists and keys. Names go in as text, never as markup.
import { Choices } from "./choices.js";
import { showPhoto } from "./photo.js";
import { findBestMatches, rankMatch } from "./search.js";

const GUESS_COUNT = 3;
const MIN_GUESS_SCORE = 0.1; // one in ten of all strangers scores this much with any person
const LIKELY_SCORE = 0.3;
const STEPS = { j: 1, arrowdown: 1, k: -1, arrowup: -1 };

const byId = (id) => document.getElementById(id);
const formatStatus = (status) => (status === "review" ? "to review" : status.replace("_", " "));
const formatLabel = (row) => (row.name === row.id ? row.name : `${row.name} (${row.id})`);

let faces = [];
let portraits = new Map();
let renderedState = "";

const choices = new Choices({
  onChange: renderPage,
  onSaving: () => showMessage("Saving…"),
  onSaved: (row) =>
    showMessage(`Saved: ${row.name} is ${formatStatus(row.status)}${row.in_gallery ? ", and in the gallery" : ""}.`),
  onError: showError,
});

function showMessage(text, className = "") {
  Object.assign(byId("message"), { textContent: text, className });
}

function showError(text) {
  showMessage(text, "error");
}

// Actions

function confirmFace(row) {
  choices.choose(row.id, { status: "present", face: row.face, in_gallery: row.in_gallery });
}

function rejectFace(row) {
  const wasEnrolled = row.automatic ? row.automatic.status !== "not_enrolled" : portraits.has(row.id);
  choices.choose(row.id, { status: wasEnrolled ? "not_seen" : "not_enrolled" });
}

function toggleGallery(row) {
  const score = new Map(faces[row.face].guesses).get(row.id) ?? 0;
  const isLowScore = !row.in_gallery && portraits.has(row.id) && score < 2 * MIN_GUESS_SCORE;
  if (isLowScore && !confirm(`This face is unlike ${row.name}'s photos. Enrol it anyway?`)) return;
  choices.choose(row.id, { status: "present", face: row.face, in_gallery: !row.in_gallery });
}

const canTakeFace = (row) => row.face === null || row.status === "review";

function nameFace(face, query) {
  const matches = query.trim() ? findBestMatches(query, choices.rows) : [];
  if (matches.length !== 1) return showError(`${matches.length || "No"} people match "${query}".`);
  const [row] = matches;
  if (!canTakeFace(row)) return showError(`${row.name} is present by another face. Reject that first.`);
  choices.choose(row.id, { status: "present", face });
}

// Elements

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

function createPicture(src, alt) {
  return createElement(src ? "img" : "span", { className: "picture", src, alt });
}

function createName(name, detail) {
  return createElement("div", { className: "who" }, createElement("b", {}, name), createElement("small", {}, detail));
}

function createButton(content, key, action, properties = {}) {
  const button = createElement("button", { ...properties, action }, content, " ", key && createElement("kbd", {}, key));
  button.dataset.key = key.toLowerCase();
  // The second click of a double click would hit the next face's button.
  button.onclick = (event) => event.detail > 1 || action();
  return button;
}

function createItem(key, face, content, actions) {
  const openPhoto = () => {
    showPhoto(faces, face, choices.rows);
    byId("panel").classList.add("open");
  };
  const photoButton = face !== null && createButton("Photo", "", openPhoto, { className: "narrow" });
  const buttons = createElement("div", { className: "actions" }, ...actions, photoButton);
  const item = createElement("div", { className: "item", tabIndex: -1, key }, ...content, buttons);
  item.addEventListener("focusin", () => showPhoto(faces, face, choices.rows));
  return item;
}

function createPair(row) {
  return [createPicture(faces[row.face]?.thumbnail, "in the class"), createPicture(portraits.get(row.id), "as enrolled")];
}

function createReviewItem(row) {
  return createItem(row.id, row.face, [...createPair(row), createName(formatLabel(row), row.note)], [
    createButton("Confirm", "Y", () => confirmFace(row)),
    createButton("Reject", "N", () => rejectFace(row)),
  ]);
}

function createUnknownItem(face, rowsById) {
  const [[bestId, bestScore]] = faces[face].guesses;
  const best = rowsById.get(bestId);
  const hint = bestScore >= LIKELY_SCORE && best && !canTakeFace(best) &&
    createElement("small", { className: "hint" }, `May be ${best.name} again, who is present.`);
  const guesses = faces[face].guesses
    .map(([id, score]) => [rowsById.get(id), score])
    .filter(([row, score]) => row && score >= MIN_GUESS_SCORE && canTakeFace(row) && row.automatic?.face !== face)
    .slice(0, GUESS_COUNT)
    .map(([row, score], index) => {
      const choose = () => choices.choose(row.id, { status: "present", face });
      const guess = createButton(createPicture(portraits.get(row.id), ""), `${index + 1}`, choose, { className: "guess" });
      guess.lastChild.before(createName(row.name, `${row.id}, score ${score.toFixed(2)}`));
      return guess;
    });
  const input = createElement("input", { placeholder: "Type a name (S)", ariaLabel: "Name this face" });
  const submit = () => input.isConnected && nameFace(face, input.value);
  input.setAttribute("list", "names");
  input.dataset.key = "s";
  input.action = () => input.focus();
  input.onkeydown = (event) => {
    if (event.key === "Enter") submit();
  };
  input.oninput = (event) => {
    const isPicked = !event.inputType || event.inputType === "insertReplacementText";
    if (isPicked && choices.rows.some((row) => formatLabel(row) === input.value)) submit();
  };
  const picture = createPicture(faces[face].thumbnail, "an unknown face");
  return createItem(face, face, [picture], [hint, ...guesses, input, createButton("Name", "", submit)]);
}

function createPersonItem(row) {
  const status = createElement("div", { className: `status ${row.status}` }, formatStatus(row.status),
    createElement("small", {}, row.is_manual ? "by reviewer" : ""));
  const actions = [
    createButton("Present", "P", () => confirmFace(row)),
    createButton("Absent", "A", () => choices.choose(row.id, { status: "absent" })),
    createButton("Excused", "E", () => choices.choose(row.id, { status: "excused" })),
    row.face !== null && createButton("Reject", "N", () => rejectFace(row)),
    row.is_manual && row.automatic &&
      createButton("Reset", "R", () => choices.choose(row.id, { ...row.automatic, is_manual: false })),
    row.face !== null && row.status === "present" && !faces[row.face].fault &&
      createButton(row.in_gallery ? "Unenrol face" : "Enrol face", "G", () => toggleGallery(row)),
  ];
  const name = createName(row.name, row.id === row.name ? "" : row.id);
  return createItem(row.id, row.face, [...createPair(row), name, status], actions);
}

// Rendering

const listVisibleItems = (parent) => [...parent.querySelectorAll(".item:not([hidden])")];
const getSelectedItem = () => document.activeElement.closest(".item");

function renderPage() {
  byId("undo").disabled = !choices.canUndo;
  // A save that changes nothing on the page must not clear a name that is being typed.
  const state = JSON.stringify(choices.rows.map((x) => [x.id, x.name, x.status, x.face, x.is_manual, x.in_gallery]));
  if (state === renderedState) return;
  renderedState = state;
  const selected = getSelectedItem();
  if (!selected) return renderLists();
  const section = selected.parentElement;
  const [index, top] = [listVisibleItems(section).indexOf(selected), selected.getBoundingClientRect().top];
  renderLists();
  // If the selected item has left its list, the next one takes its position on the screen.
  const items = listVisibleItems(section);
  const next = items.find((item) => item.key === selected.key) ?? items[Math.min(index, items.length - 1)];
  next?.focus({ preventScroll: true });
  if (next) scrollBy(0, next.getBoundingClientRect().top - top);
}

function renderLists() {
  const { rows } = choices;
  const rowsById = new Map(rows.map((row) => [row.id, row]));
  const namedFaces = new Set(rows.map((row) => row.face));
  const doubtful = rows.filter((row) => row.status === "review");
  const unknown = [...faces.keys()].filter((face) => !namedFaces.has(face));
  byId("doubtful").replaceChildren(...doubtful.map(createReviewItem));
  byId("unknown").replaceChildren(...unknown.map((face) => createUnknownItem(face, rowsById)));
  byId("everyone").replaceChildren(...rows.map(createPersonItem));
  byId("names").replaceChildren(...rows.map((row) => createElement("option", { value: formatLabel(row) })));
  byId("doubtful-title").textContent = `To review: ${doubtful.length || "none"}`;
  byId("unknown-title").textContent = `Unknown faces: ${unknown.length || "none"}`;
  const counts = Object.entries(Object.groupBy(rows, (row) => row.status)).sort();
  byId("counts").textContent = counts.map(([status, group]) => `${group.length} ${formatStatus(status)}`).join(", ");
  applyFilter();
}

const getStatusText = (row) => formatStatus(row.status);

function applyFilter() {
  choices.rows.forEach((row, index) => {
    byId("everyone").children[index].hidden = !rankMatch(byId("filter").value, row, getStatusText(row));
  });
}

// The keyboard

function moveSelection(step) {
  const items = listVisibleItems(document);
  const index = items.indexOf(getSelectedItem()) + step;
  items[Math.max(0, Math.min(index, items.length - 1))]?.focus();
}

function selectBestMatch() {
  const [row] = findBestMatches(byId("filter").value, choices.rows, getStatusText);
  byId("everyone").children[choices.rows.indexOf(row)]?.focus();
}

document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase() ?? "";
  if (event.target.matches("input")) {
    if (key === "escape") event.target.closest(".item")?.focus();
    if (event.target.id === "filter" && (key === "enter" || key === "escape")) selectBestMatch();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || !(key in STEPS || /^[a-z0-9/]$/.test(key))) return;
  event.preventDefault();
  if (key in STEPS) moveSelection(STEPS[key]);
  else if (event.repeat) return; // a key that is held down must not confirm a row of faces
  else if (key === "/") byId("filter").select();
  else if (key === "u") choices.undo();
  else getSelectedItem()?.querySelector(`[data-key="${key}"]`)?.action();
});

addEventListener("beforeunload", (event) => choices.isSaving && event.preventDefault());
byId("undo").onclick = () => choices.undo();
byId("close").onclick = () => byId("panel").classList.remove("open");
byId("filter").oninput = applyFilter;

try {
  const lecture = await choices.load();
  [faces, portraits] = [lecture.faces, new Map(lecture.portraits)];
  byId("title").textContent = lecture.title;
  renderPage();
  moveSelection(1);
} catch (error) {
  showError(error.message);
}
