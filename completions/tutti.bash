# Completion for bash. The program itself says what may come next.
# shellcheck shell=bash
_tutti() {
  local line=${COMP_LINE:0:COMP_POINT} words answer
  # COMP_WORDS is cut at each = and :. The final x keeps an empty last word.
  # shellcheck disable=SC2162
  read -a words <<<"${line}x"
  words[-1]=${words[-1]%x}
  mapfile -t answer < <("${1/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
  COMPREPLY=()
  case ${answer[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    words)
      answer=("${answer[@]:1}")
      COMPREPLY=("${answer[@]%%$'\t'*}")
      ;;
  esac
}
complete -F _tutti tutti
