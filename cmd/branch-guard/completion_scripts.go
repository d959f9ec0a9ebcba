package main

// completionScripts ask the binary for candidates, so a saved script stays right after an upgrade.
var completionScripts = map[string]string{
	"bash": `_branch_guard() {
  local current=${COMP_WORDS[COMP_CWORD]} candidate
  COMPREPLY=()
  while IFS=$'\t' read -r candidate _; do
    case $candidate in
      :files) compopt -o default 2>/dev/null ;;
      :directories) compopt -o dirnames 2>/dev/null ;;
      "$current"*) COMPREPLY+=("$candidate") ;;
    esac
  done < <(branch-guard completion --candidates -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -F _branch_guard branch-guard
`,
	"zsh": `#compdef branch-guard
_branch-guard() {
  local -a candidates
  candidates=(${(f)"$(branch-guard completion --candidates -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  case $candidates[1] in
    :files) _files ;;
    :directories) _files -/ ;;
    *)
      candidates=("${(@)candidates/$'\t'/:}")
      _describe branch-guard candidates
      ;;
  esac
}
if [[ $funcstack[1] == _branch-guard ]]; then
  _branch-guard "$@"
else
  compdef _branch-guard branch-guard
fi
`,
	"fish": `function __branch_guard_candidates
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -e words[1]
    set -l candidates (branch-guard completion --candidates -- $words "$current" 2>/dev/null)
    switch "$candidates[1]"
        case :files
            __fish_complete_path "$current"
        case :directories
            __fish_complete_directories "$current"
        case '*'
            string join -- \n $candidates
    end
end
complete -c branch-guard -f -a '(__branch_guard_candidates)'
`,
}
