// Helpers that create elements. Users' text only ever becomes text nodes and attribute values.

/**
 * Return the element with this id.
 * @type {(id: string) => HTMLElement}
 */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Create an HTML element with a class and children.
 * @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement}
 */
function element(tag, className, ...children) {
  const created = document.createElement(tag);
  created.className = className;
  created.append(...children);
  return created;
}

/**
 * Create a link.
 * @type {(href: string, className: string, ...children: (Node | string)[]) => HTMLElement}
 */
const link = (href, className, ...children) =>
  Object.assign(element("a", className, ...children), { href });

/**
 * Create a button.
 * @type {(label: string, onclick: () => void, className?: string) => HTMLElement}
 */
const button = (label, onclick, className = "") =>
  Object.assign(element("button", className, label), { onclick });

/**
 * Create an SVG element with attributes and children.
 * @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => Element}
 */
function svgElement(tag, attributes, ...children) {
  const created = document.createElementNS(byId("board").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) created.setAttribute(name, String(value));
  created.append(...children);
  return created;
}

/**
 * Open a modal dialog.
 * @type {(id: string) => void}
 */
const openDialog = (id) => /** @type {HTMLDialogElement} */ (byId(id)).showModal();
