// The table's rows, and the choices that change them.
// A choice shows at once, so the next key acts on what the user sees. Saves run in order.

/** Add the page's token to a path. */
export const getUrl = (path) => path + location.search;

async function fetchJson(path, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(getUrl(path), options).catch(() => {
    throw new Error("facestress review has stopped. Start it again, and open its new link.");
  });
  const responseBody = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(responseBody.error ?? `The server answered ${response.status}.`);
  return responseBody;
}

function getState({ status, face = null, is_manual = true, in_gallery = false }) {
  return { status, face, is_manual, in_gallery };
}

export class Choices {
  rows = []; // as saved, with the pending choices applied
  #savedRows = [];
  #pending = []; // each has a choice, and the undo stack from before it
  #undoStack = [];
  #listener;

  /** `listener` has the callbacks onChange(), onSaving(), onSaved(row) and onError(message). */
  constructor(listener) {
    this.#listener = listener;
  }

  get canUndo() {
    return this.#undoStack.length > 0;
  }

  get isSaving() {
    return this.#pending.length > 0;
  }

  async load() {
    const lecture = await fetchJson("/lecture");
    this.rows = this.#savedRows = lecture.rows;
    return lecture;
  }

  choose(id, change) {
    const before = getState(this.rows.find((row) => row.id === id));
    const after = getState(change);
    this.#enqueue({ id, ...after, seen: before }, [...this.#undoStack, { id, ...before, seen: after }]);
  }

  undo() {
    if (this.canUndo) this.#enqueue(this.#undoStack.at(-1), this.#undoStack.slice(0, -1));
  }

  #enqueue(choice, undoStack) {
    this.#pending.push({ choice, undoStack: this.#undoStack });
    this.#undoStack = undoStack;
    this.#update();
    this.#listener.onSaving();
    if (this.#pending.length === 1) this.#saveAll();
  }

  async #saveAll() {
    while (this.isSaving) {
      const { choice, undoStack } = this.#pending[0];
      try {
        this.#savedRows = (await fetchJson("/choose", choice)).rows;
      } catch (error) {
        // Another tab or a spreadsheet may have changed the table.
        this.#savedRows = (await fetchJson("/lecture").catch(() => ({}))).rows ?? this.#savedRows;
        const laterCount = this.#pending.splice(0).length - 1; // they may depend on this one
        // The choices of a row that was changed elsewhere can no longer be undone.
        const row = this.#savedRows.find(({ id }) => id === choice.id);
        const isStale = !row || JSON.stringify(getState(row)) !== JSON.stringify(choice.seen);
        this.#undoStack = undoStack.filter(({ id }) => !isStale || id !== choice.id);
        this.#update();
        const later = laterCount ? ` Later choices that were not saved either: ${laterCount}.` : "";
        return this.#listener.onError(`Not saved. ${error.message}${later}`);
      }
      this.#pending.shift();
      this.#update();
      if (!this.isSaving) this.#listener.onSaved(this.rows.find((row) => row.id === choice.id));
    }
  }

  #update() {
    const states = new Map(this.#pending.map(({ choice }) => [choice.id, getState(choice)]));
    this.rows = this.#savedRows.map((row) => ({ ...row, ...states.get(row.id) }));
    this.#listener.onChange();
  }
}
