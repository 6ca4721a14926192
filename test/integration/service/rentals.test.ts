import { rentalsFromTheCommandLine } from './rentals'

rentalsFromTheCommandLine('mariadb', 'opensearch')
rentalsFromTheCommandLine('mysql8', 'es9')
