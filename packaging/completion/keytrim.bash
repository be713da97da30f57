# shellcheck shell=bash
# Completion of keytrim's command line for bash.

_keytrim() {
  local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}
  # Bash makes three words of --option=value.
  if [[ $word == = ]]; then
    word=
  elif [[ $option == = ]]; then
    option=${COMP_WORDS[COMP_CWORD - 2]}
  fi

  local common='--json -v --verbose -q --quiet -j --jobs -h --help --version'
  local measuring='--clip --confine --report --tolerance --planted --joint --rig --find-rigs --shell
    --config --no-config --curve-tolerance --clip-tolerance --drop-clips --keep-clips'
  local trimming='-o --output --in-place --simulate --dry-run --check --include --exclude
    --max-size --minimize --constants --quantize --dedup --meshopt --keep-values --keep-times
    --max-gzip --meshopt-version --copy-images --for --keep-last-keys --flat-slope
    --drop-editor-curves --pack --gltfpack --split-clips --add-clips'
  local choices=
  case $option in
    --for) choices='three babylon model-viewer playcanvas godot blender bevy gltfast' ;;
    --minimize) choices='bytes keys' ;;
    --constants) choices='two one drop unused' ;;
    --meshopt-version) choices='0 1' ;;
    *)
      case ${COMP_WORDS[1]},$word in
        undo,*) choices="$common --list --force --clear --keep" ;;
        compare,-*) choices="$common $measuring" ;;
        *,-*) choices="$common $measuring $trimming" ;;
      esac
      ;;
  esac

  COMPREPLY=()
  if [[ -z $choices ]] && ((COMP_CWORD == 1)); then
    choices='compare undo'
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -f -- "$word")
  fi
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$choices" -- "$word")
}

# With nothing else to offer, bash offers file names.
complete -o default -F _keytrim keytrim
