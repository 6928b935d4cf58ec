package e2e

import (
	"io"
	"testing"

	"github.com/creack/pty"
)

func TestAChartIsNeverPrintedToATerminal(t *testing.T) {
	t.Parallel()
	cmd := command(t, "call", "render_chart", fixedChart)
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	printed, _ := io.ReadAll(terminal) // a terminal ends with an error
	if cmd.Wait() == nil {
		t.Error("it succeeded")
	}
	contains(t, string(printed), "--out chart.png")
	omits(t, string(printed), "PNG")
}
