// Completion scripts for shells.
#include "tools/cli/command.h"
#include "tools/common/tool.h"

static const char *command_names(void) {
    const char *names = "";
    EACH_COMMAND(command) names = TEXT("%s%s%s", names, *names ? " " : "", command->name);
    return names;
}

static const char *operand_words(const ToolCommand *command) {
    return command == &help_command ? command_names() : choice_words(command->operands);
}

static void print_bash(void) {
    printf("_weft() {\n"
           "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} words= flags=\n"
           "    [[ $word == = ]] && word=\n"
           "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}\n"
           "    if ((COMP_CWORD == 1)); then words='%s' flags='--help --version'; else case ${COMP_WORDS[1]} in\n",
           command_names());
    EACH_COMMAND(command) {
        printf("    %s)\n        flags='--help", command->name);
        EACH_OPTION(option, command) printf(" --%s", option->name);
        puts("'");
        if (operand_words(command)) printf("        words='%s'\n", operand_words(command));
        EACH_OPTION(option, command) {
            const char *words = choice_words(option->value);
            if (words) printf("        [[ $previous == --%s ]] && words='%s'\n", option->name, words);
        }
        puts("        ;;");
    }
    puts("    esac; fi\n"
         "    [[ $word == -* ]] && words=$flags\n"
         "    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n"
         "}\n"
         "complete -o default -F _weft weft");
}

static void print_zsh(void) {
    puts("#compdef weft\n_weft() {\n    if ((CURRENT == 2)); then\n        local -a names=(");
    EACH_COMMAND(command) printf("            %s\n", shell_quoted(TEXT("%s:%s", command->name, command->summary)));
    puts("        )\n        _describe command names\n        return\n    fi\n"
         "    shift words\n    ((CURRENT--))\n    case $words[1] in");
    EACH_COMMAND(command) {
        printf("    %s) _arguments --help", command->name);
        EACH_OPTION(option, command) {
            const char *words = choice_words(option->value);
            const char *value = words ? TEXT(":value:(%s)", words) : option->value ? ":value:_files" : "";
            printf(" \\\n        %s",
                   shell_quoted(TEXT("*--%s%s[%s]%s", option->name, *value ? "=" : "", option->help, value)));
        }
        if (operand_words(command))
            printf(" '1:value:(%s)'", operand_words(command));
        else if (command->rule != NO_OPERANDS)
            printf(command->rule == PROGRAM_OPERANDS ? " '*::command:_normal'" : " '*:file:_files'");
        puts(" ;;");
    }
    puts("    esac\n}\nif [[ $funcstack[1] == _weft ]]; then _weft \"$@\"; else compdef _weft weft; fi");
}

static void print_fish(void) {
    EACH_COMMAND(command) {
        const char *start = TEXT("complete -c weft -n '__fish_seen_subcommand_from %s'", command->name);
        printf("complete -c weft -n __fish_use_subcommand -f -a %s -d %s\n", command->name,
               shell_quoted(command->summary));
        if (operand_words(command)) printf("%s -f -a '%s'\n", start, operand_words(command));
        EACH_OPTION(option, command) {
            const char *words = choice_words(option->value);
            printf("%s -l %s -d %s%s\n", start, option->name, shell_quoted(option->help),
                   words           ? TEXT(" -x -a '%s'", words)
                   : option->value ? " -r"
                                   : "");
        }
    }
}

static int complete(const Arguments *arguments) {
    static void (*const printers[])(void) = {print_bash, print_zsh, print_fish};
    printers[choice_index(arguments->command->operands, arguments->operands[0])]();
    return EXIT_SUCCESS;
}

const ToolCommand completion_command = {
    .name = "completion",
    .summary = "Print a completion script for a shell",
    .description = "Prints a script that lets a shell complete the commands and options of weft.",
    .operands = "bash|zsh|fish",
    .rule = ONE_OPERAND,
    .examples = (const Explained[]){{"source <(weft completion bash)", "Turn completion on in this shell"}, {0}},
    .run = complete,
};
