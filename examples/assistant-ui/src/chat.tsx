import {
  ActionBarPrimitive,
  AssistantRuntimeProvider,
  BranchPickerPrimitive,
  ComposerPrimitive,
  MessagePrimitive,
  type TextMessagePartProps,
  ThreadPrimitive,
  useAuiState,
} from '@assistant-ui/react';
import { MessageNotice, useChatRuntime, useSaveState } from 'replykeep/assistant-ui';
import { client } from './client';

export function Chat({ id }: { id: string }) {
  const runtime = useChatRuntime({ client, id });
  return (
    <AssistantRuntimeProvider runtime={runtime}>
      <ThreadPrimitive.Messages>
        {({ message }) => (message.composer.isEditing ? <Composer action="Update" /> : <Message />)}
      </ThreadPrimitive.Messages>
      <Composer action="Send" />
    </AssistantRuntimeProvider>
  );
}

function Composer({ action }: { action: string }) {
  return (
    <ComposerPrimitive.Root>
      <ComposerPrimitive.Input aria-label="Message" />{' '}
      <ComposerPrimitive.Send>{action}</ComposerPrimitive.Send>
    </ComposerPrimitive.Root>
  );
}

const Text = ({ text }: TextMessagePartProps) => text;

function Message() {
  const role = useAuiState(({ message }) => message.role);
  const save = useSaveState();
  return (
    <MessagePrimitive.Root>
      <ul>
        <li>
          {role}: <MessagePrimitive.Parts components={{ Text }} /> {save && `(${save.state})`}{' '}
          <MessageNotice />
        </li>
      </ul>
      {role === 'user' ? (
        <ActionBarPrimitive.Edit>Edit</ActionBarPrimitive.Edit>
      ) : (
        <ActionBarPrimitive.Reload>Regenerate</ActionBarPrimitive.Reload>
      )}
      <BranchPickerPrimitive.Root hideWhenSingleBranch>
        <BranchPickerPrimitive.Previous>Previous</BranchPickerPrimitive.Previous>{' '}
        <BranchPickerPrimitive.Number /> of <BranchPickerPrimitive.Count />{' '}
        <BranchPickerPrimitive.Next>Next</BranchPickerPrimitive.Next>
      </BranchPickerPrimitive.Root>
    </MessagePrimitive.Root>
  );
}
