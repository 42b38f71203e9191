package matrix

func (features) Variables(c *cell) {
	c.setenv("DB_FILE", "test.db")
	c.setenv("DB_URL", "postgres://ada:"+planted+"@db/test")
	c.setenv("DB_PASSWORD", "chosen")
	c.prints("a plain variable passes", "echo $DB_FILE", "test.db")
	c.prints("an address loses its password", "echo $DB_URL", "postgres://ada@db/test")
	c.refuses("a password stays out", "env | grep DB_PASSWORD")
}
