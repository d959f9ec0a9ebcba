// Package hooks is the guard's front end inside git. It writes the stubs that git
// runs, turns what a hook is told into operations for the engine, and talks to
// the person at the terminal.
package hooks
