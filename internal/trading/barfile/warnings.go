package barfile

import (
	"fmt"
	"strings"
)

// maxNamedFaults bounds the lines that one warning names.
const maxNamedFaults = 5

// faults counts the faults of one kind, and keeps the first few.
type faults struct {
	count int
	first []error
}

func (f *faults) add(err error) {
	f.count++
	if len(f.first) < maxNamedFaults {
		f.first = append(f.first, err)
	}
}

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
	if t.badActions.count > 0 {
		sentences = append(sentences,
			fmt.Sprintf("Cells that cannot be read were taken as empty: %s.", t.badActions.describe()))
	}
	return sentences
}
