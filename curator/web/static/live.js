// Keeps parts of a page up to date while the server works, and leaves alone whatever the curator is doing in them.

/** These belong to the curator, or to a form that is being sent. */
const OWN_ATTRIBUTES = ["open", "aria-busy"];

/** @param {Node} node */
function kind(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName}#${node.getAttribute(node instanceof HTMLOptionElement ? "value" : "id")}`;
}

/**
 * Make an element's contents those of a fresh copy. Nodes stay where they can, and with them the focus and typed text.
 * Parts that come and go need an `id`, or they would be taken for their neighbours.
 * @param {Element} element
 * @param {Element} fresh
 */
function patch(element, fresh) {
  const spare = [...element.childNodes];
  const pairs = [...fresh.childNodes].map((node) => {
    const index = spare.findIndex((each) => kind(each) === kind(node));
    return { node, kept: index < 0 ? node : spare.splice(index, 1)[0] };
  });
  for (const each of spare) each.remove();
  /** @type {ChildNode | null} */
  let previous = null;
  for (const { node, kept } of pairs) {
    // Moving an element would take the focus from it, so only text and new nodes move.
    if (kept === node || !(kept instanceof Element)) {
      /** @type {ChildNode | null} */
      const next = previous ? previous.nextSibling : element.firstChild;
      if (next !== kept) element.insertBefore(kept, next);
      if (kept.nodeValue !== node.nodeValue) kept.nodeValue = node.nodeValue;
    } else if (node instanceof Element) {
      for (const name of new Set([...kept.getAttributeNames(), ...node.getAttributeNames()])) {
        const value = node.getAttribute(name);
        if (OWN_ATTRIBUTES.includes(name) || value === kept.getAttribute(name)) continue;
        if (value === null) kept.removeAttribute(name);
        else kept.setAttribute(name, value);
      }
      patch(kept, node);
    }
    previous = kept;
  }
}

/**
 * Fill an element with its part of the page, and again for as long as that part says that it is unfinished.
 * @param {HTMLElement} element
 */
async function keepLive(element) {
  while (element.querySelector("[data-unfinished]")) {
    await new Promise((resume) => setTimeout(resume, Number(element.dataset.everyMs ?? 1500)));
    const response = await fetch(element.dataset.live || location.href).catch(() => null);
    if (!response?.ok) continue;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(element.id);
    if (!fresh) return;
    patch(element, fresh);
    element.dispatchEvent(new Event("refreshed"));
  }
}

for (const element of document.querySelectorAll("[data-live]")) keepLive(/** @type {HTMLElement} */ (element));
