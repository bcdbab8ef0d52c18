import { useActionState } from 'react';
import { explain, fetchOrThrow } from '../lib/errors';
import { type ChatMessage, textOf } from '../lib/types';

function Vote({ messageId }: { messageId: string }) {
  const [label, vote] = useActionState(() => {
    const request = { method: 'POST', body: JSON.stringify({ messageId }) };
    return fetchOrThrow('/api/vote', request).then(() => 'Liked', explain);
  }, 'Like');
  return (
    <form action={vote}>
      <button type="submit">{label}</button>
    </form>
  );
}

export function Bubble({ message }: { message: ChatMessage }) {
  const { id, role, metadata } = message;
  const sent = metadata && new Date(metadata.createdAt).toISOString();
  return (
    <>
      <p>
        {role}: {textOf(message)}
      </p>
      {sent && <time dateTime={sent}>{sent.slice(11, 16)} UTC</time>}
      {role === 'assistant' && <Vote messageId={id} />}
    </>
  );
}
