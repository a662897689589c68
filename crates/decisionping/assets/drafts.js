// What a person has typed and not sent, kept in this browser for a week.

const WEEK = 7 * 86400 * 1000;

export class Drafts {
  #prefix;

  constructor(kind, person, workspace) {
    this.#prefix = `decisionping ${kind} ${person} ${workspace} `;
  }

  get(request) {
    return this.#all().get(request) ?? "";
  }

  requests() {
    return [...this.#all().keys()];
  }

  set(request, text) {
    try {
      if (text) localStorage.setItem(this.#prefix + request, JSON.stringify({ text, at: Date.now() }));
      else localStorage.removeItem(this.#prefix + request);
    } catch {
      // Storage is off or full. The text is still in its form.
    }
  }

  #all() {
    const drafts = new Map();
    try {
      for (const key of Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix))) {
        const { text, at } = JSON.parse(localStorage.getItem(key));
        if (Date.now() - at < WEEK) drafts.set(key.slice(this.#prefix.length), text);
        else localStorage.removeItem(key);
      }
    } catch {
      // Storage is off.
    }
    return drafts;
  }
}
