import { notFound } from 'next/navigation';
import { Chat as ActionAfter } from '../../../../chats/action/after';
import { Chat as ActionBefore } from '../../../../chats/action/before';
import { Chat as EndpointAfter } from '../../../../chats/endpoint/after';
import { Chat as EndpointBefore } from '../../../../chats/endpoint/before';
import { Chat as EndpointRepaired } from '../../../../chats/endpoint/repaired';
import { loadChat } from '../../../../server/actions';
import { currentUser } from '../../../../server/session';

type Props = { params: Promise<{ chat: string; side: string; id: string }> };

export default async function Page({ params }: Props) {
  const { chat, side, id } = await params;
  if (chat === 'action') {
    const Chat = side === 'before' ? ActionBefore : ActionAfter;
    return <Chat id={id} history={(await loadChat(id))?.messages} />;
  }
  if (chat === 'endpoint') {
    const Chat = { before: EndpointBefore, after: EndpointAfter }[side] ?? EndpointRepaired;
    return <Chat id={id} user={await currentUser()} />;
  }
  notFound();
}
