# Completion for fish. The program itself says what may come next.
function __tutti_complete
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l word (commandline --cut-at-cursor --current-token)
    set -l program (string replace --regex '^~' $HOME -- $words[1])
    set -l answer ($program __complete $words[2..] "$word" 2>/dev/null)
    set -l option (string match --regex -- '^--[^=]*=' "$word")
    set -l value (string replace --regex -- '^--[^=]*=' '' "$word")
    switch "$answer[1]"
        case files
            set answer (__fish_complete_path "$value")
        case folders
            set answer (__fish_complete_directories "$value" '')
        case '*'
            set answer $answer[2..]
    end
    string join \n -- "$option"$answer
end
complete --command tutti --no-files --arguments '(__tutti_complete)'
