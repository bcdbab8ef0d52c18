/** Puts a thread on the page. */
export function showChat(chat) {
  const list = document.querySelector('ul');
  const form = document.querySelector('form');

  chat.subscribe(() => {
    const { messages, error } = chat.getSnapshot();
    list.replaceChildren(...messages.map(item));
    document.querySelector('[role=alert]').textContent = error?.message ?? '';
  });

  form.onsubmit = (event) => {
    event.preventDefault();
    chat.sendMessage({ text: form.elements.text.value });
    form.reset();
  };
}

function item({ role, parts, save }) {
  const text = parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
  const element = document.createElement('li');
  element.textContent = `${role}: ${text} (${save.state})`;
  return element;
}
