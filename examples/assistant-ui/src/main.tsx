import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { Chat } from './chat';

createRoot(document.querySelector('main') as HTMLElement).render(
  <StrictMode>
    <Chat id="example" />
  </StrictMode>,
);
