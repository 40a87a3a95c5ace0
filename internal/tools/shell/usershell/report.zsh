exec {__skiff_out}>&2 2>/dev/null
zmodload zsh/parameter
__skiff_before=(${(k)parameters})

# With no terminal, read does not show its prompt, so nothing else would tell of a question.
read() {
	builtin read "$@" && builtin set -- 0 || builtin set -- "$?" "${(j: :)@}"
	case ${2-} in *\?*) typeset -g __skiff_question=$2 ;; esac
	# Under `emulate sh`, the assignment in `IFS=: read` outlasts a function, and is exported.
	if [[ -o posixbuiltins && ${(t)IFS} == *export* ]]; then
		typeset -g +x IFS=$' \t\n'
	fi
	return "$1"
}

__skiff_report() {
	builtin unfunction read
	local __skiff_name __skiff_options=
	for __skiff_name in extendedglob globdots ksharrays kshglob nomatch nullglob rcexpandparam shwordsplit; do
		[[ -o $__skiff_name ]] && __skiff_options+=" $__skiff_name" || __skiff_options+=" no$__skiff_name"
	done
	builtin emulate -L zsh -o extendedglob
	builtin unset HISTFILE
	{
		builtin printf '\0skiff\0'
		for __skiff_name in ${(k)parameters[(R)*-export*]}; do
			builtin printf 'export\0%s\0%s\0' $__skiff_name "${${(P)__skiff_name}//$'\0'}"
		done
		for __skiff_name in ${${(k)parameters[(R)^*(export|special|readonly|local|undefined)*]}:|__skiff_before}; do
			builtin printf 'variable\0%s\0' $__skiff_name
			builtin typeset -p -- $__skiff_name
			builtin printf '\0'
		done
		for __skiff_name in ${(k)aliases}; do
			builtin printf 'alias\0%s\0%s\0' $__skiff_name "${aliases[$__skiff_name]//$'\0'}"
		done
		for __skiff_name in ${(k)functions}; do
			builtin printf 'function\0%s\0%s\0' $__skiff_name "function ${(q)__skiff_name} {"$'\n'"${functions[$__skiff_name]//$'\0'}"$'\n}'
		done
		builtin printf 'question\0\0%s\0' "${__skiff_question-}"
		builtin printf 'options\0\0%s\0end\0\0\0' "setopt$__skiff_options; fpath=(${(j: :)${(q)fpath[@]}})"
	} >&$__skiff_out
	builtin exit
}
trap __skiff_report EXIT TERM

# These are the files of a login shell, less the system's /etc/zshrc, which sets up a terminal.
[[ ! -r ${ZDOTDIR:-$HOME}/.zshenv ]] || source ${ZDOTDIR:-$HOME}/.zshenv
[[ ! -r /etc/zprofile ]] || source /etc/zprofile >/dev/null
[[ ! -r ${ZDOTDIR:-$HOME}/.zprofile ]] || source ${ZDOTDIR:-$HOME}/.zprofile
[[ ! -r ${ZDOTDIR:-$HOME}/.zshrc ]] || source ${ZDOTDIR:-$HOME}/.zshrc
[[ ! -r ${ZDOTDIR:-$HOME}/.zlogin ]] || source ${ZDOTDIR:-$HOME}/.zlogin
__skiff_report
