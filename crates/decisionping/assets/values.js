// The boxes of a request's fields. They follow other people's changes, except where this person has made one.

function differs(box, values) {
  const value = values[box.name];
  return box.type === "number" && box.value && value ? Number(box.value) !== Number(value) : box.value !== value;
}

export class Values {
  #id;
  #drafts;
  #boxes;
  // What the server last said, by the name of each box.
  #stored;

  constructor(card, id, drafts) {
    this.#id = id;
    this.#drafts = drafts;
    this.#boxes = [...card.querySelectorAll("form .values [name]")];
    this.#stored = JSON.parse(card.dataset.values ?? "{}");
    const draft = JSON.parse(drafts.get(id) || "{}");
    for (const box of this.#boxes) {
      if (box.name in draft) box.value = draft[box.name];
      box.addEventListener("input", () => this.#keep());
    }
    this.#mark();
  }

  // Returns whether a box has changed. A settled request shows what was decided, and no longer what was typed.
  update(fresh, isSettled) {
    const stored = JSON.parse(fresh.dataset.values ?? "{}");
    const stale = this.#boxes.filter((box) => (isSettled || !differs(box, this.#stored)) && differs(box, stored));
    for (const box of stale) box.value = stored[box.name];
    this.#stored = stored;
    this.#keep();
    return stale.length > 0;
  }

  setClosed(isClosed) {
    for (const box of this.#boxes) box.disabled = isClosed;
  }

  #keep() {
    const changed = this.#boxes.filter((box) => differs(box, this.#stored)).map((box) => [box.name, box.value]);
    if (this.#boxes.length) this.#drafts.set(this.#id, changed.length ? JSON.stringify(Object.fromEntries(changed)) : "");
    this.#mark();
  }

  #mark() {
    for (const box of this.#boxes) {
      box.classList.toggle("changed", differs(box, this.#stored));
      const inFull = box.parentElement.querySelector(".chosen");
      if (inFull && inFull.textContent !== box.value) inFull.textContent = box.value;
    }
  }
}
