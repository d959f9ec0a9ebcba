package gitop

import "github.com/branch-guard/branch-guard/enforce/internal/getopt"

// GlobalOptions are git's own, which end at the subcommand.
const GlobalOptions getopt.Spec = "+C= c= config-env= git-dir= work-tree= namespace= attr-source= super-prefix= shallow-file= bare " +
	"exec-path? list-cmds? v|version h|help html-path man-path info-path"

// Options returns the options of a subcommand. It is empty for one that changes nothing that we follow.
func Options(subcommand string) getopt.Spec { return commands[subcommand].options }
