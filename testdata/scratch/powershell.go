package scratch

// NeedPowerShell skips the test without pwsh, and keeps that off the network.
func (b *Box) NeedPowerShell() {
	b.T.Helper()
	Need(b.T, "pwsh")
	b.Setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
	b.Setenv("POWERSHELL_UPDATECHECK", "Off")
}
