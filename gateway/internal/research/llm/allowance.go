package llm

import (
	"fmt"
	"time"

	"github.com/tickside/tickside/gateway/internal/store"
)

// DefaultDebatesPerDay bounds what a caller in a loop can spend at a paid endpoint. A debate is up to eight requests.
const DefaultDebatesPerDay = 100

// countDebate takes one of the day's debates. The count is stored, since each tickside call is a new process.
func (m *Model) countDebate() error {
	return m.store.Write(func(tx *store.Tx) error {
		counted, err := tx.Changes(
			`INSERT INTO debate_days VALUES (?, 1) ON CONFLICT DO UPDATE SET debates = debates + 1 WHERE debates < ?`,
			m.now().UTC().Format(time.DateOnly), m.settings.DebatesPerDay)
		if err == nil && counted == 0 {
			return fmt.Errorf("the limit of %d a day is used up until midnight UTC; the operator can raise "+
				"debatesPerDay under llm: in the config", m.settings.DebatesPerDay)
		}
		return err
	})
}
