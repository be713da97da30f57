// Each race gives keytrim the liberties that its rival takes. No rival holds planted joints.
export const RACES = {
  lossless: { flags: ['--minimize', 'keys'], figure: 'keys' },
  keys: { flags: ['--minimize', 'keys'], rival: 'fewestKeys', figure: 'keys' },
  defaults: { flags: [], rival: 'fewestKeys', figure: 'gzip' },
  plain: {
    flags: ['--quantize', '--dedup', '--constants', 'one'],
    rival: 'plain',
    figure: 'bytes',
  },
  meshopt: {
    flags: ['--meshopt', '--dedup', '--constants', 'drop'],
    rival: 'meshopt',
    figure: 'gzip',
    dropRest: true,
  },
  packed: { flags: ['--pack'], rival: 'meshopt', figure: 'gzip' },
};
