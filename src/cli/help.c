/* keytrim --help and --version. */
#include "cli/commands.h"
#include "cli/console.h"

/* In two parts, since C promises no string longer than 4,095 bytes. */
static const char *const help[] = {
    "keytrim removes the keyframes that an animation does not need, from glTF files\n"
    "and Unity clips, and measures that the motion stayed put.\n"
    "\n"
    "Usage:\n"
    "  keytrim FILE_OR_FOLDER... [-o PATH | --in-place] [OPTIONS]\n"
    "  keytrim compare A B [OPTIONS]\n"
    "  keytrim undo [--force | --list | --clear [--keep N]]\n"
    "\n"
    "Examples:\n"
    "  keytrim hero.glb                                say what would go; write nothing\n"
    "  keytrim hero.glb -o small.glb                   lossless\n"
    "  keytrim hero.glb -o small.glb --tolerance 1mm   nothing strays more than 1 mm\n"
    "  keytrim hero.glb -o web.glb --tolerance 0.1% --meshopt\n"
    "  keytrim Assets --in-place                       every clip and model below it\n"
    "  keytrim Assets --in-place --curve-tolerance 1mm --curve-tolerance 0.5deg\n"
    "  keytrim undo                                    take the last --in-place back\n"
    "  keytrim compare hero.glb small.glb              how far apart do they move?\n"
    "\n"
    "Files:\n"
    "  -o, --output PATH       a file, or a folder that mirrors the inputs;\n"
    "                          - is standard input or output\n"
    "  --in-place              replace the inputs, keeping what undo needs\n"
    "  --simulate, --dry-run   write nothing; the default without -o or --in-place\n"
    "  --check                 exit 1 if a lossless run would change a file\n"
    "  --include GLOB          take only these files from a folder; repeatable\n"
    "  --exclude GLOB          leave these files or folders out; repeatable\n"
    "  --clip GLOB             take only these clips; repeatable\n"
    "  --confine FOLDER        read no external buffer from outside FOLDER\n"
    "\n"
    "Results:\n"
    "  --json                  print the result as JSON\n"
    "  --report FILE.html      write a page that shows what changed\n"
    "  -v, --verbose           tell of every clip and track\n"
    "  -q, --quiet             print only errors\n"
    "  -j, --jobs N            use N threads (default: all cores)\n"
    "  -h, --help              print this\n"
    "  --version               print the version\n"
    "\n",
    "glTF:\n"
    "  --tolerance D           how far a vertex or joint may move: 2mm, 0.2cm, 0.002m,\n"
    "                          or 0.1% or 0.1pct of the size (default: 0, lossless)\n"
    "  --max-size BYTES        find the least tolerance at which the animation fits,\n"
    "                          such as 200k\n"
    "  --planted SHARE         the share of it for a resting joint (default: 0.25)\n"
    "  --joint GLOB=D          another tolerance for these nodes and those below them;\n"
    "                          repeatable\n"
    "  --rig FILE              measure on the mesh of another file\n"
    "  --shell D               also measure this far from every node\n"
    "  --minimize bytes|keys   what to have fewest of (default: bytes)\n"
    "  --constants two|one|drop\n"
    "                          the keys that a constant track keeps (default: two)\n"
    "  --quantize              let rotations and morph weights become integers\n"
    "  --dedup                 let identical tracks share their data\n"
    "  --meshopt               compress animation with EXT_meshopt_compression\n"
    "\n"
    "Curves:\n"
    "  --curve-tolerance [WHAT=]X\n"
    "                          the bound for Unity curves and glTF pointer channels:\n"
    "                          1mm, 0.5deg, 1% of the range, or 0.001abs; WHAT is\n"
    "                          position, rotation, scale or a glob; repeatable\n"
    "  --keep-values           only delete keys; never refit those that stay\n"
    "  --keep-times [CLIP=]T,T,...\n"
    "                          keep the key nearest each of these seconds; repeatable\n"
    "  --keep-last-keys        Unity: never drop a curve's last key\n"
    "  --flat-slope X          Unity: a tangent under X is flat (default: 0.0001)\n"
    "\n"
    "Undo:\n"
    "  --list                  list the runs that can be undone\n"
    "  --force                 restore even files that have changed since\n"
    "  --clear                 forget runs, and free the space of their originals\n"
    "  --keep N                with --clear, keep the last N runs\n"
    "\n"
    "Exit status: 0 done; 1 --check or compare found a difference; 2 bad usage, or an\n"
    "input failed.\n"};

static kt_exit print(const char *first, const char *second) {
    keytrim_error error;
    const bool printed = kt_print(KT_STDOUT, first, &error) && kt_print(KT_STDOUT, second, &error);
    return printed ? KT_EXIT_DONE : kt_give_up(&error);
}

kt_exit kt_run_help(void) {
    return print(help[0], help[1]);
}

kt_exit kt_run_version(void) {
    return print("keytrim " KEYTRIM_VERSION, "\n");
}
