package barfile

import (
	"fmt"
	"strings"
)

// maxNamedFaults bounds the lines that one warning names.
const maxNamedFaults = 5

// faults counts the faults of one kind, and keeps the first few.
type faults struct {
	count               int
	first               []error
	firstLine, lastLine int
}

func (f *faults) add(line int, err error) {
	if f.count == 0 {
		f.firstLine = line
	}
	f.firstLine, f.lastLine = min(f.firstLine, line), max(f.lastLine, line)
	f.count++
	if len(f.first) < maxNamedFaults {
		f.first = append(f.first, err)
	}
}

// addLine records a fault that needs no more than its line to describe it.
func (f *faults) addLine(line int) { f.add(line, fmt.Errorf("line %d", line)) }

// describe names each fault that was kept, without the advice that follows its semicolon.
func (f *faults) describe() string {
	var causes []string
	for _, err := range f.first {
		cause := err.Error()
		if at := strings.LastIndex(cause, "; "); at > strings.LastIndexByte(cause, '"') {
			cause = cause[:at]
		}
		causes = append(causes, cause)
	}
	if f.count > len(f.first) {
		causes = append(causes, fmt.Sprintf("and %d more", f.count-len(f.first)))
	}
	return strings.Join(causes, "; ")
}

// warnings says what was left out of the file.
func (t *table) warnings() (sentences []string) {
	for _, kind := range []struct {
		faults *faults
		lead   string
	}{
		{&t.badRows, "Bad or repeated rows were left out"},
		{&t.zeroRows, "Rows whose prices are 0 were left out, as times when nothing traded"},
		{&t.copies, "Exact copies of other rows were left out"},
		{&t.zeroOpens, "Opens of 0 were replaced by the close before, within the bar's range"},
		{&t.wideRows, "Extra cells at the end of some rows were ignored"},
		{&t.badActions, "Cells that cannot be read were taken as empty"},
	} {
		if kind.faults.count > 0 {
			sentences = append(sentences, fmt.Sprintf("%s: %s.", kind.lead, kind.faults.describe()))
		}
	}
	if t.mergedLine > 0 {
		sentences = append(sentences,
			fmt.Sprintf("The row on line %d lies inside the bar before it, and was merged into it.", t.mergedLine))
	}
	return sentences
}
