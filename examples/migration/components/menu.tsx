import { useState } from 'react';
import { explain } from '../lib/errors';

interface Props {
  user: string;
  onStop(): void;
  onDelete(): Promise<void>;
  onLeave(): Promise<void>;
}

export function Menu({ user, onStop, onDelete, onLeave }: Props) {
  const [problem, setProblem] = useState('');
  const report = (error: unknown) => setProblem(explain(error));
  return (
    <nav>
      <button type="button" onClick={() => onStop()}>
        Stop
      </button>
      <button type="button" onClick={() => onDelete().catch(report)}>
        Delete
      </button>
      <button type="button" onClick={() => onLeave().catch(report)}>
        Log out {user}
      </button>
      {problem}
    </nav>
  );
}
