// @vitest-environment happy-dom

import { describe } from 'vitest';
import { bindingContract } from './support/bindings/contract.ts';
import { react, strictReact } from './support/bindings/react.ts';

describe('React', () => bindingContract(react));
describe('React in StrictMode', () => bindingContract(strictReact));
