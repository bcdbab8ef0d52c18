import { autoBot, nextcloud, openHuman } from './doubles.ts';
import { example } from './example.ts';
import type { ChatSystem } from './system.ts';

export const SYSTEMS: [ChatSystem, ...ChatSystem[]] = [example, openHuman, autoBot, nextcloud];
