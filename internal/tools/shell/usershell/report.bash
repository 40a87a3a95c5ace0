# This precedes the start-up files, so that none of their aliases applies to it.
exec 19>&2 2>/dev/null
__skiff_before=$'\n'$(compgen -v)$'\n'

# With no terminal, read does not show its prompt, so nothing else would tell of a question.
read() {
	builtin read "$@" && return
	builtin local __skiff_status=$? IFS=' '
	case " $*" in *" -p"* | *" -"[ers]p* | *" -"[ers][ers]p*) __skiff_question=$* ;; esac
	return "$__skiff_status"
}

__skiff_report() {
	builtin set +aeuvx -f
	builtin unset -f read
	builtin trap - EXIT TERM
	builtin unset HISTFILE
	builtin local IFS=$'\n' __skiff_name __skiff_exported
	__skiff_exported=$'\n'$(builtin compgen -e)$'\n'
	{
		builtin printf '\0skiff\0'
		for __skiff_name in $__skiff_exported; do
			builtin printf 'export\0%s\0%s\0' "$__skiff_name" "${!__skiff_name}"
		done
		for __skiff_name in $(builtin compgen -v); do
			case $__skiff_name in BASH* | COMP* | FUNCNAME | PIPESTATUS | OLDPWD | REPLY | OPTARG) continue ;; esac
			case $__skiff_before$__skiff_exported in *$'\n'"$__skiff_name"$'\n'*) continue ;; esac
			builtin printf 'variable\0%s\0' "$__skiff_name"
			builtin declare -p "$__skiff_name"
			builtin printf '\0'
		done
		for __skiff_name in $(builtin compgen -a); do
			builtin printf 'alias\0%s\0' "$__skiff_name"
			builtin alias -- "$__skiff_name"
			builtin printf '\0'
		done
		for __skiff_name in $(builtin compgen -A function); do
			builtin printf 'function\0%s\0' "$__skiff_name"
			builtin declare -f -- "$__skiff_name"
			builtin printf '\0'
		done
		builtin printf 'question\0\0%s\0' "$__skiff_question"
		builtin printf 'options\0\0'
		builtin shopt -p extglob
		builtin printf '\0end\0\0\0'
	} >&19
	builtin exit
}
trap __skiff_report EXIT TERM
