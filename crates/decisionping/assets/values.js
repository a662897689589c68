// The boxes of a request's fields. They follow other people's changes, except where this person has made one.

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

  // A settled request shows what was decided, and no longer what was typed.
  update(fresh, isSettled) {
    const stored = JSON.parse(fresh.dataset.values ?? "{}");
    for (const box of this.#boxes) {
      if ((isSettled || !this.#isChanged(box)) && box.value !== stored[box.name]) box.value = stored[box.name];
    }
    this.#stored = stored;
    this.#keep();
  }

  setClosed(isClosed) {
    for (const box of this.#boxes) box.disabled = isClosed;
  }

  #isChanged(box) {
    const stored = this.#stored[box.name];
    return box.type === "number" && box.value && stored ? Number(box.value) !== Number(stored) : box.value !== stored;
  }

  #keep() {
    const changed = this.#boxes.filter((box) => this.#isChanged(box)).map((box) => [box.name, box.value]);
    if (this.#boxes.length) this.#drafts.set(this.#id, changed.length ? JSON.stringify(Object.fromEntries(changed)) : "");
    this.#mark();
  }

  #mark() {
    for (const box of this.#boxes) box.classList.toggle("changed", this.#isChanged(box));
  }
}
