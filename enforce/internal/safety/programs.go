package safety

import (
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/wordlist"
)

const (
	shells       = "sh bash zsh dash ksh mksh ash fish csh tcsh pwsh powershell"
	interpreters = "python pypy node nodejs bun deno perl ruby php lua luajit tclsh osascript rscript"
	nodeTools    = "node nodejs npm npx pnpm pnpx yarn bun bunx tsx ts-node"
	curlBodies   = "d data data-ascii data-binary data-raw data-urlencode json F form form-string"

	// commonText lists options whose value is a pattern or a message in nearly every program that has them.
	commonText = " exclude= exclude-dir= include= ignore= ignore-pattern= filter= grep= message= title= body= description= "
)

// unversioned makes python of python3.12.
func unversioned(name string) string { return strings.TrimRight(name, "0123456789.") }

// programGrammar describes the programs, other than readers and git, that a guard must see into.
func programGrammar(name string) grammar {
	switch name {
	case "rm":
		return grammar{operands: files, other: "recursive force"}
	case "cp", "mv", "ln", "install":
		return grammar{operands: files, other: "t< target-directory< S= suffix= m= mode= o= g="}
	case "cd", "pushd", "rmdir", "unlink", "shred", "tee", "less", "more", "nl", "tac", "od", "xxd", "hexdump", "strings", "base64", "cmp", "readlink":
		return grammar{operands: files}
	case "touch", "mkdir", "truncate":
		return grammar{operands: files, other: "m? d= t= s= mode= date= size="}
	case "source", ".":
		return grammar{ordered: true}
	case "chmod", "chown", "chgrp":
		return grammar{operands: patternThenFiles, other: "reference<", instead: "reference r w x"}
	case "awk", "gawk", "mawk":
		return grammar{operands: patternThenFiles, other: "F= v= f< file<", instead: "f file"}
	case "yq", "ag", "ack", "fd":
		return grammar{operands: patternThenFiles, other: "e= t= g= E= A= B= C=" + commonText}
	case "eval", "trap", "alias", "unset", "read", "printenv", "kill", "pgrep", "man":
		return grammar{operands: text, ordered: true}
	case "curl":
		return grammar{other: strings.ReplaceAll(curlBodies+" ", " ", "= ") + "o< output< T< upload-file< K< config< H= header= head X= u= A= w= e= x= m="}
	case "wget":
		return grammar{other: "post-data= body-data= post-file< body-file< O< output-document< i< header="}
	case "git":
		return gitOwnGrammar()
	case "docker":
		return grammar{subcommands: true, other: "H= host= c= context= config< l= log-level="}
	case "gh", "glab":
		return grammar{other: "R= repo= h= hostname= X= method= H= header= q= jq= b= f= raw-field= F? field input< body-file< show-token" + commonText}
	case "pulumi":
		return grammar{other: "C< cwd< s= stack= m= color=" + commonText}
	case "npm", "pnpm", "yarn":
		return grammar{other: "node-options=" + commonText}
	case "node", "nodejs", "bun", "tsx", "ts-node":
		return grammar{ordered: name != "bun", other: "e= eval= p= print= r= require= import= loader= experimental-loader= preload= env-file< C= conditions="}
	}
	switch {
	case wordlist.Has(shells, name):
		return grammar{ordered: true, other: "c= o= O= rcfile< init-file<"}
	case wordlist.Has(interpreters, unversioned(name)):
		return grammar{ordered: true, other: "c= e= m= r="}
	}
	return grammar{other: commonText}
}
