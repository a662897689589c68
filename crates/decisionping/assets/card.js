// One request's card. News never changes its size: it goes into a box of fixed height, and buttons are turned
// off rather than taken away. So nothing slides under a finger.

import { call } from "./live.js";
import { Values } from "./values.js";
import { t } from "./words.js";

// Longer than the gap of a double click.
const ARMING = 700;

export class Card {
  #drafts;
  #form;
  #text;
  #values;
  #buttons;
  #onAnswer;
  #armedAt = 0;
  #timer;
  #pressedAt = null;
  #isSending = false;
  #hasSent = false;
  #hasUnseenValues = false;
  #top;

  // `element` is in the page already.
  constructor(element, drafts, valueDrafts, onAnswer) {
    this.element = element;
    this.id = element.id.slice("r-".length);
    this.#drafts = drafts;
    this.#onAnswer = onAnswer;
    this.#form = element.querySelector("form");
    this.#text = element.querySelector("textarea[name=text]");
    this.#values = new Values(element, this.id, valueDrafts);
    this.#buttons = [...element.querySelectorAll(".answers button")];
    if (this.#form) this.#takeAnswers();
    else if (this.isSettled) this.#showUnsentDraft();
    const status = element.querySelector(".status");
    if (status) status.style.height = `${status.offsetHeight}px`;
    status?.addEventListener("scroll", () => this.#showOverflow());
    this.#top = this.#buttonsTop();
    // Whether the server has shown its outcome, after which nothing changes.
    this.isFinal = this.isSettled;
    this.arm();
  }

  get isClosed() {
    return this.element.classList.contains("closed");
  }

  get isSettled() {
    return "settled" in this.element.dataset;
  }

  // Takes no press for a moment.
  arm() {
    this.#armedAt = performance.now() + ARMING;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#showReadiness(true), ARMING);
    this.#showReadiness(false);
  }

  armIfMoved() {
    if (this.#buttonsTop() !== this.#top) this.arm();
    this.#top = this.#buttonsTop();
    this.#showOverflow();
  }

  // `fresh` is the card as the server shows it now; null if it shows it no more.
  update(fresh) {
    if (!fresh) {
      this.#note(t("script-no-longer-visible"), "bad");
      return this.#setClosed(true);
    }
    const isSettled = "settled" in fresh.dataset;
    // A page that was fetched just before our own answer.
    if (this.isSettled && !isSettled) return;
    for (const part of [".standing", "dl.values", ...(isSettled ? [".state"] : [])]) {
      const [shown, now] = [this.element, fresh].map((card) => card.querySelector(part));
      if (shown && now && !shown.isEqualNode(now)) shown.replaceWith(now);
    }
    const [shownCaveats, caveats] = [this.element, fresh].map((card) => card.querySelector("[name=caveats]"));
    if (shownCaveats && caveats && shownCaveats.value !== caveats.value) {
      shownCaveats.value = caveats.value;
      const revision = this.element.querySelector("[name=revision]");
      if (revision) revision.value = fresh.querySelector("[name=revision]").value;
      this.arm();
    }
    if (this.#values.update(fresh, isSettled)) this.#hasUnseenValues = true;
    const note = this.element.querySelector(".note");
    if (note?.matches(isSettled ? ".interim, .unsure, .early" : ".interim") || (this.isClosed && !fresh.matches(".closed"))) this.#note("");
    if (isSettled && !this.isSettled && !this.#isSending && this.#text?.value) {
      // It may be our own answer, whose reply was lost or which another tab sent.
      const isThere = this.element.querySelector(".standing").textContent.includes(this.#text.value.trim());
      if (isThere) this.#drafts.set(this.id, "");
      else this.#note(t("script-text-not-sent"), "warn");
    }
    this.element.toggleAttribute("data-settled", isSettled);
    this.isFinal = isSettled;
    if (this.#form) this.#setClosed(fresh.matches(".closed"));
    this.#showOverflow();
  }

  // Unfolding a file moves them too.
  #buttonsTop() {
    return (this.#buttons[0] ?? this.element).offsetTop;
  }

  #takeAnswers() {
    this.#text.value ||= this.#drafts.get(this.id);
    this.#text.addEventListener("input", () => this.#drafts.set(this.id, this.#text.value));
    // A press counts from when the finger came down.
    this.#form.addEventListener("pointerdown", () => (this.#pressedAt = performance.now()));
    this.#form.addEventListener("keydown", () => (this.#pressedAt = null));
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      const isArmed = (this.#pressedAt ?? performance.now()) >= this.#armedAt;
      this.#pressedAt = null;
      if (this.#isSending || this.isClosed) return;
      if (isArmed && this.#hasUnseenValues && event.submitter.value === "approve") this.#showChangedValues();
      else if (isArmed) this.#send(event.submitter);
      // The second half of a double press needs no explanation.
      else if (!this.#hasSent) this.#note(t("script-pressed-too-soon"), "warn early");
    });
  }

  // The box that changed may be far out of view.
  #showChangedValues() {
    this.#hasUnseenValues = false;
    this.#note(t("script-value-changed"), "warn early");
    this.element.querySelector(".status").scrollIntoView({ block: "center" });
    this.arm();
  }

  async #send(button) {
    const fields = new URLSearchParams(new FormData(this.#form, button));
    // Sending twice is harmless here, and an earlier outcome must not be replayed for a later press.
    fields.delete("once");
    const sent = this.#text.value;
    this.#drafts.set(this.id, sent);
    this.#isSending = true;
    this.#hasSent = true;
    this.#showReadiness(false);
    this.#note(t("script-sending"));
    try {
      const response = await call(this.#form.action, { method: "POST", body: fields });
      if (!response) this.#note(t("script-signed-out-not-sent"), "bad");
      else if (response.ok) this.#accept(await response.json(), sent);
      else if (response.status < 500) this.#note(t("script-not-sent", { cause: await response.text() }), "bad");
      else throw new Error(response.statusText);
    } catch {
      this.#note(t("script-no-reply"), "bad unsure");
    }
    this.#isSending = false;
    this.arm();
    this.#onAnswer();
  }

  #accept({ message, isTaken, isSettled }, sent) {
    if (isTaken && this.#text.value === sent) {
      this.#text.value = "";
      this.#drafts.set(this.id, "");
    }
    // Until the next look brings the same news in full.
    if (isTaken) this.#note(this.isFinal ? "" : message, "interim");
    else this.#note(t("script-too-late"), "bad");
    if (isSettled) {
      this.element.dataset.settled = "";
      this.#setClosed(true);
    }
  }

  #showUnsentDraft() {
    const draft = this.#drafts.get(this.id);
    if (!draft) return;
    const make = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });
    const discard = make("button", "small", t("script-discard"));
    const parts = [make("p", "muted", t("your-unsent-text")), make("pre", "unsent", draft), discard];
    discard.addEventListener("click", () => {
      this.#drafts.set(this.id, "");
      for (const part of parts) part.style.visibility = "hidden";
    });
    this.element.append(...parts);
  }

  #setClosed(isClosed) {
    if (this.isClosed && !isClosed) this.arm();
    this.element.classList.toggle("closed", isClosed);
    if (this.#text) this.#text.readOnly = isClosed;
    this.#values.setClosed(isClosed);
    for (const button of this.#buttons) button.disabled = isClosed;
  }

  #showReadiness(isReady) {
    for (const button of this.#buttons) button.ariaDisabled = isReady && !this.#isSending ? null : "true";
  }

  #note(text, tone = "") {
    const note = this.element.querySelector(".note");
    if (!note) return;
    Object.assign(note, { textContent: text, hidden: !text, className: `note ${tone}` });
    note.parentElement.scrollTop = 0;
    this.#showOverflow();
  }

  // Phones draw no scroll bar, and the line that is out of view may be a condition.
  #showOverflow() {
    const status = this.element.querySelector(".status");
    status?.classList.toggle("overflows", status.scrollHeight - status.scrollTop - status.clientHeight > 10);
  }
}
