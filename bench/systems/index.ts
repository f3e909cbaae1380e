import { installDbos, installPackages, installRestate } from './install.ts'
import { startFloor, startWorkflows } from './miniflare.ts'
import { startDbos, startLangGraph, startRestate } from './peers.ts'
import { startEngine } from './rondo.ts'

/** `install` comes before `start`. It gives the reason if the system cannot run on this machine. */
export const systems = {
  rondo: { name: 'Rondo', start: startEngine },
  floor: { name: 'Floor', start: startFloor },
  restate: { name: 'Restate', install: installRestate, start: startRestate },
  dbos: { name: 'DBOS', install: installDbos, start: startDbos },
  shipped: { name: 'LangGraph as shipped', install: installPackages, start: () => startLangGraph('shipped') },
  fsync: { name: 'LangGraph with fsync', install: installPackages, start: () => startLangGraph('fsync') },
  workflows: { name: 'Workflows (emulator)', start: startWorkflows },
}
