// The messages that the server has put into the page, in its language.

const words = JSON.parse(document.body.dataset.words);

export const t = (id, values = {}) => words[id].replace(/\{(\w+)\}/g, (_, name) => values[name]);
