// asb_entered is set once this process is in the commands' user namespace, with no privilege.
extern int asb_entered;
