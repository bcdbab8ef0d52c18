import DOMPurify from 'dompurify';
import { Marked } from 'marked';

const TAGS = `a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre strong
  table tbody td th thead tr ul`.split(/\s+/);

const escapeHtml = (text: string): string =>
  text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const marked = new Marked({
  renderer: {
    // A model that writes HTML is showing it, not asking for it.
    html: ({ text }) => escapeHtml(text),
    // Loading an image would let a model send the conversation anywhere, in the URL.
    image: ({ href, text }) => `<a href="${escapeHtml(href)}">Image: ${escapeHtml(text)}</a>`,
    checkbox: ({ checked }) => (checked ? '☑ ' : '☐ '),
  },
});

export function renderMarkdown(text: string): DocumentFragment {
  const fragment = DOMPurify.sanitize(marked.parse(text, { async: false }), {
    ALLOWED_TAGS: TAGS,
    ALLOWED_ATTR: ['href', 'start', 'align'],
    ALLOWED_URI_REGEXP: /^(https?:|mailto:)/i,
    ADD_URI_SAFE_ATTR: ['start', 'align'],
    ALLOW_ARIA_ATTR: false,
    ALLOW_DATA_ATTR: false,
    RETURN_DOM_FRAGMENT: true,
  });
  if (!fragment) return document.createDocumentFragment();
  for (const link of fragment.querySelectorAll('a')) {
    link.target = '_blank';
    link.rel = 'noopener noreferrer';
  }
  return fragment;
}
