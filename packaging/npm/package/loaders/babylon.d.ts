/**
 * Lets Babylon.js read files that `--pack` wrote:
 * `registerGLTFExtension('KEYTRIM_animation', true, keytrim)`.
 */
export function keytrim(
  loader: object,
): Promise<{ name: string; enabled: boolean; dispose(): void }>;
