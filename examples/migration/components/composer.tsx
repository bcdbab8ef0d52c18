import type { ChatStatus } from 'ai';
import { useState } from 'react';
import { MODELS } from '../lib/types';

interface Props {
  status: ChatStatus;
  model: string;
  onModel(model: string): void;
  onSend(text: string): void;
  onEdit?(text: string): void;
}

export function Composer({ status, model, onModel, onSend, onEdit }: Props) {
  const [text, setText] = useState('');
  const isBusy = status === 'submitted' || status === 'streaming';

  function submit(take: (text: string) => void) {
    take(text);
    setText('');
  }

  return (
    <fieldset disabled={isBusy}>
      <select aria-label="Model" value={model} onChange={(event) => onModel(event.target.value)}>
        {MODELS.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <input aria-label="Message" value={text} onChange={(event) => setText(event.target.value)} />
      <button type="button" disabled={!text} onClick={() => submit(onSend)}>
        Send
      </button>
      {onEdit && (
        <button type="button" disabled={!text} onClick={() => submit(onEdit)}>
          Replace my last message
        </button>
      )}
    </fieldset>
  );
}
