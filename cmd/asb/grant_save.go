package main

import "asb/internal/config"

// A savedReport is what `asb grant --save` reports.
type savedReport struct {
	File    string        `json:"file"`
	Grants  config.Grants `json:"grants"`
	DryRun  bool          `json:"dryRun"`
	Running []string      `json:"running"` // the sandboxes that have them already
}

func (t *target) save(given config.Grants) error {
	grants, err := cleanGrants(given)
	if err != nil {
		return err
	}
	file, running, err := t.Save(t.name, grants)
	if err != nil {
		return err
	}
	if t.json {
		return printJSON(t.con, savedReport{file, grants, t.DryRun, append([]string{}, running...)})
	}
	did := "saved"
	if t.DryRun {
		did = "would save"
	}
	t.con.out.linef("%s %s for this project, in %s", did, grants, file)
	return nil
}
